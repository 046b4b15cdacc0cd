#pragma once

#include <string>

#include <polykos/io/hdf5/hdf5.hpp>
#include <polykos/support/index.hpp>

// Where and how a dataset's values are kept. Call under the lock.
namespace pk::io::detail {

struct Storage {
  /// The size of the dataset's file; infinite if the values lie in other files.
  double backing_bytes = 0;
  /// The rows of a chunk, if chunks pass through a filter; else 0.
  Index filtered_rows = 0;
};

/// Throws InputError, which calls the dataset `name`, if it is virtual and one of its files is
/// gone: HDF5 would give fill values in their place.
Storage examine_storage(hid_t dataset, const std::string& name);

/// The cause and the remedy, to follow the dataset's name. Ask right after H5Dread has failed.
std::string explain_read_failure(hid_t dataset);

}  // namespace pk::io::detail
