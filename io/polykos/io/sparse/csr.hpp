#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string_view>

#include <polykos/io/sparse.hpp>

// What every sparse format shares. Each InputError calls the matrix `name`.
namespace pk::io::detail {

/// The most rows or columns.
inline constexpr Index largest_extent = std::numeric_limits<std::int32_t>::max();

/// A row takes memory even if it is empty, so the entries must justify a great number of them.
inline bool are_too_many_rows(Index rows, Index entries) {
  return rows > Index{1} << 24 && rows / 16 > entries;
}

struct Triplet {
  std::int32_t row = 0;
  std::int32_t column = 0;
  double value = 0;
};

/// Checks the arrays against each other and the shape, sorts each row, and sums duplicates in the
/// order in which they were stored.
void make_canonical(CsrMatrix& matrix, std::string_view name);

/// The canonical matrix of a CSC group, whose arrays `stored` holds with rows and columns swapped.
CsrMatrix from_compressed_columns(const CsrMatrix& stored, std::string_view name);

/// The canonical matrix with these entries, whose rows must be in range.
CsrMatrix compress(Index rows, Index columns, std::span<const Triplet> entries,
                   std::string_view name);

}  // namespace pk::io::detail
