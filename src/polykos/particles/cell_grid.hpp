#pragma once

#include <Kokkos_Core.hpp>
#include <cmath>
#include <cstdint>

#include <polykos/array/view.hpp>

namespace pk {

/// A box of equal cells, in 1 to 3 dimensions. Kernels may capture it.
template <int Dim>
struct CellGrid {
  static_assert(Dim >= 1 && Dim <= 3, "a grid of cells has 1 to 3 dimensions");
  /// A point in space.
  using Position = Kokkos::Array<double, Dim>;
  /// One index for each dimension.
  using Indices = Kokkos::Array<Index, Dim>;

  /// The box's lowest corner, which is part of it.
  double lower[Dim] = {};
  /// Its highest corner, which is not.
  double upper[Dim] = {};
  /// How many cells each dimension has; fewer than 2^31 in all.
  Index cells[Dim] = {};
  /// Whether each dimension's last cell is next to its first.
  Ends ends[Dim] = {};
  /// Cells are near each other if no index differs by more.
  int reach = 1;

  /// Whether the box holds a coordinate. It holds no NaN.
  POLYKOS_FUNCTION bool contains(int dimension, double x) const {
    return x >= lower[dimension] && x < upper[dimension];
  }

  /// The coordinate in units of cells, from the lowest corner.
  POLYKOS_FUNCTION double scaled(int dimension, double x) const {
    return (x - lower[dimension]) * static_cast<double>(cells[dimension]) / length(dimension);
  }

  /// The index of the cell that holds a coordinate, which is in the box.
  POLYKOS_FUNCTION Index index_of(int dimension, double x) const {
    return detail::lesser(static_cast<Index>(scaled(dimension, x)), cells[dimension] - 1);
  }

  /// The box's side.
  POLYKOS_FUNCTION double length(int dimension) const {
    return upper[dimension] - lower[dimension];
  }

  /// In a periodic dimension, the coordinate's image in the box, even where rounding would miss it.
  POLYKOS_FUNCTION double wrapped(int dimension, double x) const {
    if (ends[dimension] == Ends::fixed || contains(dimension, x)) return x;
    const double image = x - length(dimension) * floor((x - lower[dimension]) / length(dimension));
    return image < lower[dimension] || image >= upper[dimension] ? lower[dimension] : image;
  }

  /// Calls `visit(node, weight)` with the Indices of each corner of the position's cell, and its
  /// weight in linear interpolation, or cloud-in-cell. Node k is the lowest corner of cell k. A
  /// periodic dimension has as many nodes as cells, and a fixed one has one more.
  template <class Visit>
  POLYKOS_FUNCTION void for_each_corner(const Position& position, const Visit& visit) const {
    Indices first;
    Position part;
    POLYKOS_UNROLL()
    for (int d = 0; d < Dim; ++d) {
      const double x = scaled(d, position[d]);
      first[d] = static_cast<Index>(floor(x));
      if (ends[d] == Ends::fixed && x == static_cast<double>(cells[d])) --first[d];
      part[d] = x - static_cast<double>(first[d]);
    }
    POLYKOS_UNROLL()
    for (int corner = 0; corner < 1 << Dim; ++corner) {
      Indices node;
      double weight = 1;
      POLYKOS_UNROLL()
      for (int d = 0; d < Dim; ++d) {
        const int step = corner >> (Dim - 1 - d) & 1;
        node[d] = ends[d] == Ends::periodic ? wrap(first[d] + step, cells[d]) : first[d] + step;
        weight *= step == 1 ? part[d] : 1 - part[d];
      }
      visit(node, weight);
    }
  }
};

/// What a kernel over binned particles captures, to find their cells and neighbours. Cells are
/// numbered in C order.
template <int Dim>
class CellView {
 public:
  CellView() = default;

  /// The cell of the iteration's particle, when it was binned.
  POLYKOS_FUNCTION Index cell(Index particle) const { return cells_(particle); }
  /// The first row of that cell, or of one that is near it.
  POLYKOS_FUNCTION Index begin(Index cell) const { return starts_(cell); }
  /// The row behind its last.
  POLYKOS_FUNCTION Index end(Index cell) const { return starts_(cell + 1); }

  /// Calls `visit(j)` once for each particle in the cells near that of the iteration's particle,
  /// itself included, in an order that no split changes. Row j is within the halos that `bin`
  /// gives. Beyond a periodic end of the first dimension it is below 0 or past the last row, as in
  /// any periodic halo, and `pk::wrap(j, rows)` is its own. Coordinates are never shifted.
  template <class Visit>
  POLYKOS_FUNCTION void for_each_near(Index particle, const Visit& visit) const {
    std::uint32_t rest = cells_(particle);
    const Span inner = near(Dim - 1, rest);
    const Span middle = Dim == 3 ? near(1 % Dim, rest) : Span{0, 1};
    const Span outer = Dim > 1 ? near(0, rest) : Span{0, 1};
    const int middle_cells = Dim == 3 ? counts_[1 % Dim] : 1;
    const int inner_cells = counts_[Dim - 1];
    for (int a = outer.begin; a < outer.end; ++a) {
      for (int b = middle.begin; b < middle.end; ++b) {
        const Index line = (Index{a} * middle_cells + wrapped(b, middle_cells)) * inner_cells;
        // Cells of a line hold consecutive rows, as far as its end.
        for (int c = inner.begin, count = 0; c < inner.end; c += count) {
          const int first = Dim == 1 ? c : wrapped(c, inner_cells);
          count = Dim == 1 ? inner.end - c : detail::lesser(inner.end - c, inner_cells - first);
          const Index last = starts_(line + first + count);
          for (Index j = starts_(line + first); j < last; ++j) visit(j);
        }
      }
    }
  }

 private:
  friend detail::Internals;
  struct Span {
    int begin;
    int end;
  };

  CellView(const CellGrid<Dim>& grid, const View<const std::uint32_t>& cells,
           const View<const Index>& starts)
      : cells_(cells), starts_(starts), reach_(grid.reach) {
    for (int d = 0; d < Dim; ++d) {
      counts_[d] = static_cast<int>(grid.cells[d]);
      is_periodic_[d] = grid.ends[d] == Ends::periodic;
    }
  }

  POLYKOS_FUNCTION static int wrapped(int index, int count) {
    if (index < 0) return index + count;
    return index < count ? index : index - count;
  }

  /// Takes the dimension's index off `rest`.
  POLYKOS_FUNCTION Span near(int dimension, std::uint32_t& rest) const {
    const int count = counts_[dimension];
    const auto index = static_cast<int>(rest % static_cast<std::uint32_t>(count));
    rest /= static_cast<std::uint32_t>(count);
    if (!is_periodic_[dimension]) {
      return {detail::greater(index - reach_, 0),
              index + 1 + detail::lesser(reach_, count - index - 1)};
    }
    return count - reach_ > reach_ ? Span{index - reach_, index + reach_ + 1} : Span{0, count};
  }

  View<const std::uint32_t> cells_;
  View<const Index> starts_;
  int reach_ = 0;
  int counts_[Dim] = {};
  bool is_periodic_[Dim] = {};
};

}  // namespace pk
