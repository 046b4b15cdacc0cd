#pragma once

#include <polykos/kernels/detail/launch.hpp>

namespace pk::detail {

/// Measured: tiles of two chunks stream faster than longer or shorter ones.
inline constexpr Index usual_scan_tile = 4096;

/// The turns from adding up a tile to scanning it, in one pass. With more, fewer teams wait for a
/// total; with too many, the tile has left the cache. It is at least 1, and changes no bit.
int scan_lag(Launch& launch, const Tiling& tiling);

}  // namespace pk::detail
