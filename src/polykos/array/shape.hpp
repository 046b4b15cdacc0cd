#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <initializer_list>

#include <polykos/support/index.hpp>

namespace pk {

/// The extents of an array or a range: `n` at rank 1, `{rows, columns}` at rank 2.
template <int Rank>
struct Shape {
  static_assert(Rank >= 1 && Rank <= 6, "Polykos arrays and ranges have rank 1 to 6");

  template <std::integral... Extent>
  Shape(Extent... values) requires(sizeof...(Extent) == Rank)
      : extents{static_cast<Index>(values)...} {}
  explicit Shape(const std::array<Index, Rank>& values) : extents(values) {}

  std::array<Index, Rank> extents;
};

/// The dimension along which an array is split. Its rows are then the indices of that dimension.
struct Along {
  int dimension = 0;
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

/// `index` brought into [0, extent), for periodic dimensions other than the split one.
POLYKOS_FUNCTION constexpr Index wrap(Index index, Index extent) {
  if (index >= 0 && index < extent) return index;
  const Index rest = index % extent;
  return rest < 0 ? rest + extent : rest;
}

namespace detail {

inline constexpr int max_rank = 6;

/// A shape of any rank, padded with ones.
struct Extents : std::array<Index, max_rank> {
  Extents(std::initializer_list<Index> first = {}) : array{} {
    fill(1);
    std::copy(first.begin(), first.end(), begin());
  }
};

template <int Rank>
Extents padded(const Shape<Rank>& shape) {
  Extents extents;
  std::copy(shape.extents.begin(), shape.extents.end(), extents.begin());
  return extents;
}

}  // namespace detail
}  // namespace pk
