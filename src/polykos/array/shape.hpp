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

  /// From one extent for each dimension.
  template <std::integral... Extent>
  Shape(Extent... values) requires(sizeof...(Extent) == Rank)
      : extents{static_cast<Index>(values)...} {}
  explicit Shape(const std::array<Index, Rank>& values) : extents(values) {}

  /// From the first dimension to the last.
  std::array<Index, Rank> extents;
};

/// The dimensions along which an array is split, in rising order. Its rows are the indices of the
/// first. With two or three, as in `Along{0, 1, 2}`, each device owns a box. A reduction's bits
/// depend on the dimensions that are named here, and never on the grid.
struct Along {
  /// The first.
  int dimension = 0;
  ///@{
  /// The others, or -1.
  int second = -1;
  int third = -1;
  ///@}
  /// The devices along each of those dimensions, numbered with the last running fastest. For a 0,
  /// the library picks what gives even boxes and small halos. An uneven balance is shared out by
  /// whole layers of devices, so the library then picks a line of them, if the array is long
  /// enough.
  std::array<int, 3> grid{};

  /// The same on this grid, as in `Along{0, 1}.on_grid(2, 4)`.
  constexpr Along on_grid(int along_first, int along_second = 0, int along_third = 0) const {
    return {dimension, second, third, {along_first, along_second, along_third}};
  }
};

/// What lies beyond an array's first and last rows.
enum class Ends {
  fixed,    ///< Nothing: kernels stay inside the array.
  periodic  ///< Row -1 is the last row, and the row after the last is row 0.
};

/// How far beyond its own index an iteration may read through `read_with_halo`, in each split
/// dimension.
struct Halo {
  /// On each side.
  Index width = 0;
  /// In every dimension, unless `periodic_in` has named some.
  Ends ends = Ends::fixed;
  /// For boxes: whether it also has the edges and corners, which lie outside a box in several
  /// dimensions at once. Its exchange then takes one round for each split dimension.
  bool corners = false;
  /// What `periodic_in` sets: bit d stands for dimension d.
  unsigned periodic_dimensions = 0;

  /// The same with edges and corners.
  constexpr Halo with_corners() const { return {width, ends, true, periodic_dimensions}; }

  /// The same, periodic in these dimensions and fixed in the others. In a dimension that is not
  /// split, only `stencil_steps` wraps around by itself; other kernels use `pk::wrap`.
  template <std::integral... Dimension>
  constexpr Halo periodic_in(Dimension... dimensions) const {
    return {width, Ends::fixed, corners,
            (0U | ... | (1U << std::min(static_cast<unsigned>(dimensions), 31U)))};
  }

  /// The ends in one dimension.
  constexpr Ends ends_in(int dimension) const {
    if (periodic_dimensions == 0) return ends;
    return (periodic_dimensions >> dimension & 1U) != 0 ? Ends::periodic : Ends::fixed;
  }
};

/// `index` brought into [0, extent), for periodic dimensions that are not split.
POLYKOS_FUNCTION constexpr Index wrap(Index index, Index extent) {
  if (index >= 0 && index < extent) return index;
  const Index rest = index % extent;
  return rest < 0 ? rest + extent : rest;
}

namespace detail {

inline constexpr int max_rank = 6;
inline constexpr int most_split_axes = 3;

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
