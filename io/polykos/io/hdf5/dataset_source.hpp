#pragma once

#include <polykos/io/detail/source.hpp>
#include <polykos/io/hdf5/stored_type.hpp>
#include <polykos/io/hdf5_file.hpp>

namespace pk::io::detail {

/// The shape of these numbers in an open dataset. Call under the lock.
std::vector<Index> shape_of(hid_t dataset, const StoredNumbers& numbers);

/// Reads `numbers` from the dataset, which it keeps open.
std::unique_ptr<Source> dataset_source(const Location& location, Handle dataset,
                                       const StoredNumbers& numbers, Values values,
                                       const ReadOptions& options = {});

}  // namespace pk::io::detail
