#pragma once

#include <array>
#include <concepts>

#include <polykos/support/index.hpp>

namespace pk {

/// The extents of an array or a range, in C order: `n` at rank 1, `{rows, columns}` at rank 2.
template <int Rank>
struct Shape {
  static_assert(Rank >= 1 && Rank <= 3, "Polykos arrays and ranges have rank 1, 2 or 3");

  template <std::integral... Extent>
  Shape(Extent... values) requires(sizeof...(Extent) == Rank)
      : extents{static_cast<Index>(values)...} {}
  explicit Shape(const std::array<Index, Rank>& values) : extents(values) {}

  std::array<Index, Rank> extents;
};

/// What lies beyond an array's first and last rows.
enum class Ends {
  fixed,    ///< Nothing: kernels stay inside the array.
  periodic  ///< Row -1 is the last row, and the row after the last is row 0.
};

/// How many rows on each side of its own an iteration may read through `read_with_halo`.
struct Halo {
  Index width = 0;
  Ends ends = Ends::fixed;
};

/// `index` brought into [0, extent), for periodic dimensions other than the first.
POLYKOS_FUNCTION constexpr Index wrap(Index index, Index extent) {
  if (index >= 0 && index < extent) return index;
  const Index rest = index % extent;
  return rest < 0 ? rest + extent : rest;
}

namespace detail {

inline constexpr int max_rank = 3;

/// A shape of any rank, padded with ones.
using Extents = std::array<Index, max_rank>;

template <int Rank>
Extents padded(const Shape<Rank>& shape) {
  Extents extents{1, 1, 1};
  for (int dimension = 0; dimension < Rank; ++dimension) {
    extents[dimension] = shape.extents[dimension];
  }
  return extents;
}

}  // namespace detail
}  // namespace pk
