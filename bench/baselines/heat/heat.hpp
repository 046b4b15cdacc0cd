#pragma once

#include <Kokkos_Macros.hpp>
#include <array>
#include <cmath>
#include <cstdint>
#include <memory>
#include <numbers>

#include "baselines/common/rival.hpp"

namespace pk::bench {

/// The exact field of extent n after some Jacobi steps; step 0 is the input. It is 1 plus an
/// eigenvector of the step, which vanishes on the boundary and shrinks by about 0.1% a step when n
/// is large.
template <class... Indices>
KOKKOS_INLINE_FUNCTION double exact_heat(std::int64_t n, std::int64_t steps, Indices... indices) {
  const double angle =
      std::numbers::pi * static_cast<double>(n / 64 + 1) / static_cast<double>(n - 1);
  const double amplitude = std::pow(std::cos(angle), static_cast<double>(steps));
  return 1 + (amplitude * ... * std::sin(angle * static_cast<double>(indices)));
}

/// Jacobi relaxation of n x n doubles. Each call is one step, and continues from the last.
class HeatRival : public Rival {
 public:
  /// The largest distance of any cell from `exact_heat`. Under 1e-9 when all is well.
  virtual double largest_error() const = 0;
};

/// Plain Kokkos, with the default layout and `MDRangePolicy`. Zeros select Kokkos's own tile.
std::shared_ptr<HeatRival> make_kokkos_heat(std::int64_t n, std::array<int, 2> tile = {});

/// Tiles worth trying. The first index is the contiguous one in the default layout on a GPU.
inline constexpr std::array<std::array<int, 2>, 5> heat_tiles{
    {{32, 4}, {32, 8}, {64, 4}, {128, 2}, {256, 1}}};

}  // namespace pk::bench
