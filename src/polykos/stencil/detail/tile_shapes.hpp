#pragma once

#include <polykos/stencil/detail/pass.hpp>

// The tiles and depths that measured best on an H100.
namespace pk::detail {

POLYKOS_FUNCTION constexpr TileShape best_tile(int rank, int radius, int cell_bytes) {
  if (rank == 3) {
    if (radius == 1 && cell_bytes > 8) return {{1, 4, 1}, {32, 8, 1}, 2, 3};
    if (radius == 1) return {{1, 8, 1}, {64, 4, 1}, 2, cell_bytes <= 4 ? 4 : 2};
    if (radius == 2 && cell_bytes <= 8) return {{2, 4, 1}, {32, 8, 1}, 2, 2};
    return {.depth = 0};
  }
  if (radius == 1 && cell_bytes <= 8) return {{4, 1, 8}, {32, 1, 8}, 2, 8, true};
  if (cell_bytes <= 8) return {{4, 1, 4}, {32, 1, 4}, 3, 4};
  const int depth = radius <= 2 ? 4 : 2;
  if (cell_bytes <= 24) return {{4, 1, 2}, {32, 1, 4}, 3, depth};
  return {{2, 1, 2}, {64, 1, 4}, 1, depth};
}

/// For periodic extents that are no multiple of the best tile's patch.
POLYKOS_FUNCTION constexpr TileShape tile_without_patches(int rank, int radius) {
  if (rank == 3 || radius > 2) return {.depth = 0};
  return {{1, 1, 1}, {128, 1, 4}, 2, 4 / radius};
}

}  // namespace pk::detail
