#pragma once

#include <polykos/io/detail/source.hpp>
#include <polykos/io/hdf5/hdf5.hpp>
#include <polykos/io/read_options.hpp>

// netCDF's conventions for packed and missing values. Call under the lock.
namespace pk::io::detail {

/// The values that `stored` stands for by the dataset's attributes, with NaN for the missing ones;
/// or `stored` itself if that changes nothing.
std::unique_ptr<Source> unpacked(std::unique_ptr<Source> stored, hid_t dataset,
                                 const ReadOptions& options);

/// Those attributes with their values, for a person; empty if there are none.
std::string describe_packing(hid_t dataset);

}  // namespace pk::io::detail
