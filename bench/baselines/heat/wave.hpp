#pragma once

#include <Kokkos_Macros.hpp>
#include <array>
#include <cmath>
#include <cstdint>
#include <memory>

#include "baselines/common/rival.hpp"

// A wave equation with a varying speed, to fourth order in space, on n x n doubles.
namespace pk::bench {

inline constexpr double wave_dt = 0.4;

KOKKOS_INLINE_FUNCTION double wave_start(int i, int j) {
  return std::sin(0.05 * i) * std::cos(0.031 * j);
}
KOKKOS_INLINE_FUNCTION double wave_speed(int i, int j) {
  return 0.75 + 0.25 * std::sin(0.002 * i + 0.003 * j);
}

/// `near` and `far` are the sums of the four neighbours at distances 1 and 2.
KOKKOS_INLINE_FUNCTION double wave_next(double u, double near, double far, double before,
                                        double speed) {
  const double laplacian = 4.0 / 3 * near - 1.0 / 12 * far - 5 * u;
  return 2 * u - before + wave_dt * wave_dt * speed * speed * laplacian;
}

/// A cell's share of a checksum. The weights are irregular, so that a misplaced value shows.
KOKKOS_INLINE_FUNCTION double wave_term(int i, int j, double u) {
  return u * ((i * 7919 + j * 104729) % 1009 - 504) / 504;
}

/// Each call is one step, and continues from the last.
class WaveRival : public Rival {
 public:
  virtual double checksum() const = 0;
};

/// Plain Kokkos with these tiles. Each step overwrites the one before last.
std::shared_ptr<WaveRival> make_kokkos_wave(std::int64_t n, std::array<int, 2> tile);

}  // namespace pk::bench
