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

Tiling Tiling::of(const SplitRule& rule, Index row_size, bool is_strided) {
  if (row_size == 0) return {.rows = rule.rows, .tiles_per_block = 0};
  const Index wanted = tile_size(rule.rows * row_size);
  Index block = rule.tile_rows();
  if (!is_strided && std::has_single_bit<std::uint64_t>(block)) {
    const auto fitting = static_cast<Index>(std::bit_floor<std::uint64_t>(wanted / row_size));
    block = std::clamp<Index>(fitting, 1, block);
  }
  return {rule.rows, row_size, block, divide_up(block * row_size, wanted),
          std::min(block * row_size, wanted)};
}

Tiling Tiling::refined(Index smallest) const {
  if (row_size != 1 || size <= smallest) return *this;
  const Index finer = std::max(smallest, size / 4);
  if (rows_per_block % finer == 0) return {rows, 1, finer, 1, finer};
  return {rows, 1, rows_per_block, divide_up(rows_per_block, finer), finer};
}

}  // namespace pk::detail
