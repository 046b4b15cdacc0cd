#pragma once

#include <polykos/support/index.hpp>

namespace pk::detail {

/// The items in one tile of a range of `count` items: a power of two, small enough that a small
/// range fills every device and large enough that no range has more than 2^15 tiles.
Index tile_size(Index count);

/// Cuts rows into the tiles that reductions add first. It depends on the global shape alone, and
/// every shard ends on a tile's end. Items are numbered `row * row_size + position in the row`.
struct Tiling {
  Index rows = 0;
  Index row_size = 0;
  Index rows_per_tile = 1;
  Index tiles_per_row = 1;
  /// The most items in a tile.
  Index size = 1;

  static Tiling of(Index rows, Index row_size);

  /// Tiles down to a quarter of the size, but not below `smallest`, if the rows are single items.
  Tiling refined(Index smallest) const;

  Index count() const { return tiles_of({0, rows}).end; }

  /// The tiles that hold these rows.
  Interval tiles_of(Interval some) const {
    const Index end = divide_up(some.end, rows_per_tile) * tiles_per_row;
    return {some.empty() ? end : some.begin / rows_per_tile * tiles_per_row, end};
  }

  POLYKOS_FUNCTION Interval items_of(Index tile) const {
    if (tiles_per_row == 1) return {tile * size, lesser((tile + 1) * size, rows * row_size)};
    const Index row = tile / tiles_per_row;
    const Index begin = row * row_size + (tile - row * tiles_per_row) * size;
    return {begin, lesser(begin + size, (row + 1) * row_size)};
  }
};

}  // namespace pk::detail
