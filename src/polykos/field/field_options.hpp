#pragma once

#include <polykos/array/shape.hpp>

// What may follow a Field's extents, in any order, besides a Group, a Halo and an Along.
namespace pk {

/// A halo that keeps itself right. It is exchanged before any kernel that would find it stale, and
/// what a kernel writes to it goes on to the rows' owners. That is slower than exchanging by hand.
struct AutoHalo {
  Index width = 1;
  Ends ends = Ends::fixed;
};

/// The field is not split: each device has all of it. A kernel that also holds a split field may
/// only read it, unless it runs under `spilling`, `everywhere` or `on_row`.
struct Table {};

/// The field has one dimension, and holds rows of this length end to end, as `i + j * length`.
/// Shards are whole rows, and a halo's width counts rows.
struct Flat {
  Index length = 1;
};

/// Shards are made of blocks of so many rows, and a range or a league may count the blocks.
struct Blocks {
  Index rows = 1;
};

}  // namespace pk
