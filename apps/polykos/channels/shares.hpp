#pragma once

#include <polykos/array/array.hpp>
#include <polykos/runtime/group.hpp>

// Who filters what.
namespace pk::channels::detail {

/// This rank's channels, by its devices' share of the balance.
Rows own_channels(const Group& group, Index channels);
/// This rank's devices as a group, with their balance. The rank must have some share.
Group own_devices(const Group& group);

/// How much of the signal a thread holds at once.
struct TileSizes {
  Index block;
  Index tile_rows;
  Index tile_columns;
  Index window;
};

/// For a rank with so many channels and threads. `save_every` is as in CheckpointOptions.
TileSizes tile_sizes_for(Index channels, Index threads, Index block, Index element_bytes,
                         Index save_every);

}  // namespace pk::channels::detail
