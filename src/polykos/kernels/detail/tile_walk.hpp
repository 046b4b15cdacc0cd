#pragma once

#include <polykos/array/detail/tiling.hpp>
#include <polykos/array/range.hpp>
#include <polykos/kernels/detail/item_cursor.hpp>

namespace pk::detail {

/// Takes a team through the items of one tile that lie in a box. A block of rows is numbered in the
/// order of memory, and a lane visits every `Team::size`-th item, whichever device has the tile.
template <int Rank>
class TileWalk {
 public:
  TileWalk(const Tiling& tiling, const Box& box)
      : tiling_(tiling), rows_(box.rows()), is_left_(box.is_left) {
    for (int axis = 0; axis < Rank; ++axis) {
      axes_[axis] = box.along[box.dimension_of(axis)];
      if (box.dimension_of(axis) == box.split) split_axis_ = axis;
    }
    if (box.size() > 0) split_into_digits(Team::size, axes_, stride_);
  }

  POLYKOS_FUNCTION Interval items_of(Index tile) const {
    return tiling_.items_of(tile).intersection(
        {rows_.begin * tiling_.row_size, rows_.end * tiling_.row_size});
  }

  /// The tile for a team, of those from `first`. Where rows are strided, the same part of
  /// neighbouring blocks lies together in memory, so those tiles run at the same time.
  POLYKOS_FUNCTION Index tile_for(const Team& team, Index first, Index count) const {
    if (!is_strided()) return first + team.rank();
    const Index blocks = divide_teams(count, tiling_.tiles_per_block).quotient;
    const auto [part, block] = divide_teams(team.rank(), blocks);
    return first + block * tiling_.tiles_per_block + part;
  }

  /// Calls `visit(indices..., extras...)` for the lane's items.
  template <int Batch, class Visit, class... Extras>
  POLYKOS_FUNCTION void run(const Team& team, Index tile, const Visit& visit,
                            Extras&... extras) const {
    const Interval items = items_of(tile);
    const Index left = items.size() - team.lane();
    if (left <= 0) return;
    cursor_at(tile, items.begin + team.lane())
        .template walk<Batch>(left, is_left_, visit, extras...);
  }

 private:
  POLYKOS_FUNCTION bool is_strided() const { return Rank > 1 && split_axis_ != Rank - 1; }

  POLYKOS_FUNCTION static void split_into_digits(Index number, const Interval (&spans)[Rank],
                                                 Index (&digits)[Rank]) {
    POLYKOS_UNROLL()
    for (int axis = 0; axis < Rank - 1; ++axis) {
      const Index extent = spans[axis].end - spans[axis].begin;
      const Index higher = number / extent;
      digits[axis] = number - higher * extent;
      number = higher;
    }
    digits[Rank - 1] = number;
  }

  POLYKOS_FUNCTION ItemCursor<Rank> cursor_at(Index tile, Index item) const {
    Interval rows = rows_;
    if (is_strided()) {
      const Index first =
          divide_teams(tile, tiling_.tiles_per_block).quotient * tiling_.rows_per_block;
      rows = rows.intersection({first, first + tiling_.rows_per_block});
    }
    ItemCursor<Rank> cursor;
    POLYKOS_UNROLL()
    for (int axis = 0; axis < Rank; ++axis) {
      cursor.spans[axis] = Rank == 1 || axis == split_axis_ ? rows : axes_[axis];
      cursor.stride[axis] = Rank == 1 ? Team::size : stride_[axis];
    }
    if (is_strided()) split_into_digits(Team::size, cursor.spans, cursor.stride);
    split_into_digits(item - rows.begin * tiling_.row_size, cursor.spans, cursor.at);
    POLYKOS_UNROLL()
    for (int axis = 0; axis < Rank; ++axis) cursor.at[axis] += cursor.spans[axis].begin;
    return cursor;
  }

  Tiling tiling_;
  Interval rows_;
  /// The contiguous dimension comes first.
  Interval axes_[Rank];
  Index stride_[Rank] = {};
  int split_axis_ = 0;
  bool is_left_;
};

}  // namespace pk::detail
