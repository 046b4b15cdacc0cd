#pragma once

#include <string>
#include <vector>

#include <polykos/io/hdf5/hdf5.hpp>

// Values that a dataset keeps in other files. Where those fail, HDF5 gives zeros or fill values and
// no error. Call under the lock. Each InputError calls the dataset `name`.
namespace pk::io::detail {

/// The datasets behind a virtual one, at any depth, each proven to hold its part. Keep them open
/// while reading, so that no writer can lock them.
std::vector<Handle> open_virtual_sources(hid_t dataset, const std::string& name);

/// Throws unless the raw files of a dataset with external storage hold all its values.
void require_raw_files(hid_t dataset, const std::string& name);

}  // namespace pk::io::detail
