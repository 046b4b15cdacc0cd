#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <polykos/io/hdf5/plain_file.hpp>
#include <polykos/io/sparse/csr_group.hpp>

namespace pk::io::detail {

/// One matrix, in a group that holds nothing but plain datasets.
struct PlainGroup {
  SparseGroup sparse;
  std::vector<std::pair<std::string, PlainDataset>> members;

  /// Null if there is none.
  const PlainDataset* member(std::string_view name) const;
};

/// The matrices that can be read without HDF5's lock.
struct PlainGroups {
  /// Visits the groups at or below `top`, and never fails for what it meets. Call under the lock.
  static PlainGroups below(hid_t file, const std::string& top);

  std::optional<PlainFile> file;
  /// By their absolute names.
  std::map<std::string, PlainGroup, std::less<>> groups;
  /// Whether `find_csr_groups` would find just these.
  bool is_complete = false;
};

}  // namespace pk::io::detail
