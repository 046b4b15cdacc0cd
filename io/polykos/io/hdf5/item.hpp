#pragma once

#include <string>
#include <vector>

#include <polykos/support/index.hpp>

namespace pk::io::detail {

/// Something that an HDF5 file holds.
struct Item {
  /// A compound dataset is `records`, and each of its numeric fields is `numbers`.
  enum class Kind { numbers, records, matrix, other };

  Kind kind = Kind::other;
  std::string name;  ///< As a location writes it: "/group/dataset", or "/table:field".
  std::vector<Index> shape{};
  std::string dtype{};
  std::string note{};  ///< For a person.
  /// It only serves other data, as netCDF's coordinates, pandas' index and a matrix's arrays do.
  bool is_auxiliary = false;
  std::string field{};  ///< The end of `name` that names a field, with its colon.
  /// A soft or external link was followed to find it, in the listing of a group.
  bool is_link = false;
};

}  // namespace pk::io::detail
