#pragma once

#include <string>
#include <vector>

#include <polykos/io/hdf5/hdf5.hpp>
#include <polykos/support/index.hpp>

// Where and how a dataset's values are kept. Call under the lock.
namespace pk::io::detail {

struct Storage {
  /// The size of the dataset's file; infinite if the values lie in other files.
  double backing_bytes = 0;
  /// The rows of a chunk, if chunks pass through a filter; else 0.
  Index filtered_rows = 0;
  /// Some values may never have been written. Without a fill value, HDF5 passes over them.
  bool may_have_gaps = false;
  /// Of a virtual dataset.
  std::vector<Handle> sources{};
};

/// Throws InputError, which calls the dataset `name`, if values that lie in other files are not
/// all there.
Storage examine_storage(hid_t dataset, const std::string& name);

/// The cause and the remedy, to follow the dataset's name. Ask right after H5Dread has failed.
std::string explain_read_failure(hid_t dataset, const Storage& storage);

}  // namespace pk::io::detail
