#pragma once

#include <polykos/array/detail/tiling.hpp>
#include <polykos/array/range.hpp>
#include <polykos/backend/kokkos/detail/team.hpp>

namespace pk::detail {

/// Takes a team through the items of one tile that lie in a box. A lane visits every
/// `Team::size`-th item, in order, whichever device has the tile.
template <int Rank>
class TileWalk {
 public:
  TileWalk(const Tiling& tiling, const Box& box) : tiling_(tiling), box_(box) {
    if (box.row_size() > 0) stride_ = position_of(Team::size);
  }

  POLYKOS_FUNCTION Interval items_of(Index tile) const {
    const Interval rows = box_.along[0];
    if constexpr (Rank == 1) {
      return rows.intersection({tile * tiling_.size, (tile + 1) * tiling_.size});
    } else {
      return tiling_.items_of(tile).intersection(
          {rows.begin * tiling_.row_size, rows.end * tiling_.row_size});
    }
  }

  /// Calls `visit(indices..., extras...)`, `Batch` at a time so that their loads overlap.
  template <int Batch, class Visit, class... Extras>
  POLYKOS_FUNCTION void run(const Team& team, Index tile, const Visit& visit,
                            Extras&... extras) const {
    const Interval items = items_of(tile);
    Index left = items.size() - team.lane();
    if (left <= 0) return;
    Position at = position_of(items.begin + team.lane());
    if constexpr (Batch > 1) {
      POLYKOS_UNROLL(1)
      for (; left > (Batch - 1) * Team::size; left -= Batch * Team::size) {
        POLYKOS_UNROLL(Batch)
        for (int item = 0; item < Batch; ++item) visit_and_advance(at, visit, extras...);
      }
    }
    POLYKOS_UNROLL(1)
    for (; left > 0; left -= Team::size) visit_and_advance(at, visit, extras...);
  }

 private:
  /// The row is global; the others count from the box's corner.
  struct Position {
    Index i = 0;
    Index j = 0;
    Index k = 0;
  };

  POLYKOS_FUNCTION Position position_of(Index item) const {
    if constexpr (Rank == 1) {
      return {item};
    } else {
      const Index row = item / tiling_.row_size;
      const Index in_row = item - row * tiling_.row_size;
      if constexpr (Rank == 2) {
        return {row, in_row};
      } else {
        return {row, in_row / box_.along[2].size(), in_row % box_.along[2].size()};
      }
    }
  }

  // Adds with carries, since a division for each item would cost more than most kernels do.
  template <class Visit, class... Extras>
  POLYKOS_FUNCTION void visit_and_advance(Position& at, const Visit& visit,
                                          Extras&... extras) const {
    if constexpr (Rank == 1) {
      visit(at.i, extras...);
      at.i += Team::size;
    } else {
      if constexpr (Rank == 2) {
        visit(at.i, box_.along[1].begin + at.j, extras...);
      } else {
        visit(at.i, box_.along[1].begin + at.j, box_.along[2].begin + at.k, extras...);
        at.k += stride_.k;
        carry(at.k, box_.along[2], at.j);
      }
      at.j += stride_.j;
      carry(at.j, box_.along[1], at.i);
      at.i += stride_.i;
    }
  }

  POLYKOS_FUNCTION static void carry(Index& digit, Interval span, Index& next_digit) {
    if (digit < span.end - span.begin) return;
    digit -= span.end - span.begin;
    ++next_digit;
  }

  Tiling tiling_;
  Box box_;
  Position stride_;
};

}  // namespace pk::detail
