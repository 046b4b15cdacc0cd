#pragma once

#include <polykos/array/detail/partition.hpp>
#include <polykos/support/index.hpp>

namespace pk::detail {

/// The items in one tile of a range of `count` items: a power of two, small enough that a small
/// range fills every device and large enough that no range has more than 2^15 tiles.
Index tile_size(Index count);

/// Cuts rows into the tiles that reductions add first. It depends on what the program declares
/// alone. Rows form blocks, every shard ends with a block, and a tile is part of one block.
struct Tiling {
  Index rows = 0;
  Index row_size = 0;
  Index rows_per_block = 1;
  Index tiles_per_block = 1;
  /// The most items in a tile.
  Index size = 1;

  /// With `is_strided`, a row is not contiguous, so blocks are as tall as they may be.
  static Tiling of(const SplitRule& rule, Index row_size, bool is_strided = false);

  /// Tiles down to a quarter of the size, but not below `smallest`, if the rows are single items.
  Tiling refined(Index smallest) const;

  Index count() const { return tiles_of({0, rows}).end; }

  /// The tiles that hold these rows.
  Interval tiles_of(Interval some) const {
    const Index end = divide_up(some.end, rows_per_block) * tiles_per_block;
    return {some.empty() ? end : some.begin / rows_per_block * tiles_per_block, end};
  }

  /// Items are numbered block by block. The last block's last tiles may have none.
  POLYKOS_FUNCTION Interval items_of(Index tile) const {
    if (tiles_per_block == 1) return {tile * size, lesser((tile + 1) * size, rows * row_size)};
    const Index block = static_cast<unsigned>(tile) / static_cast<unsigned>(tiles_per_block);
    const Index block_size = rows_per_block * row_size;
    const Index begin = block * block_size + (tile - block * tiles_per_block) * size;
    const Index end = lesser(lesser(begin + size, (block + 1) * block_size), rows * row_size);
    return {lesser(begin, end), end};
  }

  POLYKOS_FUNCTION Index tile_of(Index item) const {
    const Index block_size = rows_per_block * row_size;
    return item / block_size * tiles_per_block + item % block_size / size;
  }
};

}  // namespace pk::detail
