#pragma once

#include <Kokkos_Macros.hpp>
#include <cmath>
#include <cstdint>
#include <memory>

#include "baselines/kernels/sums.hpp"

namespace pk::bench {

/// An expensive term. Each round is a contraction, so rounding errors do not grow, and sums on the
/// host and on a GPU agree to a relative 1e-12.
KOKKOS_INLINE_FUNCTION double heavy_term(std::int64_t i) {
  const double phase = static_cast<double>(i) * 0x1p-16;
  double x = phase;
  for (int round = 0; round < 64; ++round) x = 0.5 * std::sin(x + phase) + 0.25 * std::exp(-x * x);
  return x;
}

/// heavy_term(0) + ... + heavy_term(count - 1), computed serially.
double serial_heavy_sum(std::int64_t count);

/// Plain Kokkos, reducing into a host double, so each call waits for its result.
std::shared_ptr<SumRival> make_kokkos_heavy_sum(std::int64_t count);

}  // namespace pk::bench
