#pragma once

#include <string>
#include <variant>
#include <vector>

#include <polykos/io/hdf5/hdf5.hpp>
#include <polykos/support/index.hpp>

// The numbers inside HDF5's types. Call under the lock.
namespace pk::io::detail {

/// One kind of number in each of a dataset's records: the whole record, or a field of it.
struct StoredNumbers {
  /// From the record inwards: a member's name, or the extents of an array.
  using Step = std::variant<std::string, std::vector<hsize_t>>;

  std::vector<Step> steps;
  /// The narrowest that holds them, or the widest of their kind if they are `is_wide`.
  ElementType type = ElementType::float64;
  bool is_wide = false;
  bool is_bit_field = false;
  std::string dtype;  ///< As NumPy would call it, such as "float16".

  /// The members' names, each after a colon; empty for a dataset of plain numbers.
  std::string field() const;
  /// The extents that the arrays add to the dataset's shape.
  std::vector<Index> extents() const;
  /// A type that picks them out of a record, side by side. Wide ones take 16 bytes each.
  Handle memory_type() const;
  /// One of the wide ones in memory.
  Handle wide_type() const;
};

inline constexpr std::size_t wide_bytes = 16;

/// In the order of the members. Booleans and enumerations count as their integers.
std::vector<StoredNumbers> numbers_in(hid_t type);

/// A word for a type that is not a number: "text", "compound" and so on.
std::string kind_of_type(hid_t type);

}  // namespace pk::io::detail
