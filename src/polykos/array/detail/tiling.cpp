#include <algorithm>
#include <bit>
#include <cstdint>

#include <polykos/array/detail/tiling.hpp>

namespace pk::detail {

Index tile_size(Index count) {
  constexpr Index fewest_tiles = 256;
  constexpr Index most_tiles = 32768;
  constexpr Index size_at_full_speed = 8192;
  const std::uint64_t padded = std::bit_ceil<std::uint64_t>(std::max<Index>(count, 1));
  const Index square_root = Index{1} << (std::countr_zero(padded) / 2);
  const Index wanted = std::min(static_cast<Index>(padded) / fewest_tiles, square_root);
  return std::max(std::clamp<Index>(wanted, 1, size_at_full_speed),
                  static_cast<Index>(padded) / most_tiles);
}

Tiling Tiling::of(Index rows, Index row_size) {
  if (row_size == 0) return {.rows = rows, .tiles_per_row = 0};
  const Index wanted = tile_size(rows * row_size);
  if (row_size > wanted) return {rows, row_size, 1, divide_up(row_size, wanted), wanted};
  const auto fitting = static_cast<Index>(std::bit_floor<std::uint64_t>(wanted / row_size));
  const Index rows_per_tile = std::min(fitting, tile_size(rows));
  return {rows, row_size, rows_per_tile, 1, rows_per_tile * row_size};
}

Tiling Tiling::refined(Index smallest) const {
  if (row_size != 1 || size <= smallest) return *this;
  const Index finer = std::max(smallest, size / 4);
  return {rows, 1, finer, 1, finer};
}

}  // namespace pk::detail
