#pragma once

#include <polykos/stencil/detail/pass.hpp>

// How a pass is cut into tiles. These are plain data, made without any device.
namespace pk::detail {

/// What planning needs to know of a stencil's kernel.
struct KernelShape {
  TileShape tile;
  int rank = 2;
  int radius = 1;
  /// Of the first field's element, and of one of each field.
  int element_bytes = 0;
  int cell_bytes = 0;
  bool is_fused = false;

  constexpr TileLayout layout() const { return {tile, rank, radius, element_bytes}; }
  constexpr int shared_bytes(int depth) const {
    return is_fused ? layout().cells(depth) * cell_bytes : 0;
  }
  /// The most steps that fit a block's shared memory, and leave a tile a quarter of its width.
  constexpr int deepest(int most_bytes) const {
    constexpr int most_steps = 32;
    const int across = rank == 3 ? 1 : tile.is_resident ? 2 : 0;
    const int width = lesser(tile.cells(0), tile.cells(across));
    int depth = is_fused ? lesser(3 * width / 8 / radius, most_steps) : 1;
    while (depth > 1 && shared_bytes(depth) > most_bytes) --depth;
    return depth;
  }
};

/// Completes a pass that has its depth and, for each axis, its ends and the cells to write. The
/// device runs `resident` blocks at once.
void cut_into_tiles(Pass& pass, const KernelShape& kernel, int resident);

}  // namespace pk::detail
