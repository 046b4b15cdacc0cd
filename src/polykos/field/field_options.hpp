#pragma once

#include <polykos/array/shape.hpp>

// What may follow a Field's extents, in any order, besides a Group, a Halo and an Along.
namespace pk {

/// A halo that keeps itself right. It is exchanged before any kernel that would find it stale, and
/// what a kernel writes to it goes on to the rows' owners. That is slower than exchanging by hand.
struct AutoHalo {
  /// In rows, on each side.
  Index width = 1;
  /// What lies beyond the first and last rows.
  Ends ends = Ends::fixed;
};

/// The field is not split: each device has all of it. A kernel that also holds a split field may
/// only read it, unless it runs under `spilling`, `everywhere` or `on_row`.
struct Table {};

/// The field has one dimension, and holds rows of this length end to end, as `i + j * length`.
/// Shards are whole rows, and a halo's width counts rows.
struct Flat {
  /// The elements in a row.
  Index length = 1;
};

/// Shards are made of blocks of so many rows, and a range or a league may count the blocks.
struct Blocks {
  /// The rows in a block.
  Index rows = 1;
};

}  // namespace pk
