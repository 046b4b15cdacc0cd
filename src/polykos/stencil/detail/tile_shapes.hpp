#pragma once

#include <polykos/stencil/detail/tiles.hpp>

// The tiles that measured best on an H100.
namespace pk::detail {

POLYKOS_FUNCTION constexpr TileShape fused_tile(int rank, int /*radius*/, int cell_bytes,
                                                bool has_patches) {
  if (rank == 2) {
    if (!has_patches) return {{1, 1, 1}, {128, 1, 4}, 4};
    if (cell_bytes <= 8) return {{4, 1, 2}, {64, 1, 4}, 2};
    return {{2, 1, 2}, {64, 1, 4}, 2};
  }
  if (!has_patches) return {{1, 1, 1}, {32, 32, 1}, 1};
  return {{1, 8, 1}, {64, 4, 1}, 2};
}

constexpr bool is_worth_fusing(const KernelShape& kernel) {
  return (kernel.rank == 2 || kernel.radius <= 2) && kernel.deepest(227 << 10) > 1;
}

}  // namespace pk::detail
