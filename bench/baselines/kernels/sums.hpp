#pragma once

#include <Kokkos_Macros.hpp>
#include <cstdint>
#include <memory>

#include "baselines/common/rival.hpp"

namespace pk::bench {

inline constexpr std::int64_t ramp_period = 1021;

/// The input of the sum and the scan. Its sums are exact in any order.
KOKKOS_INLINE_FUNCTION double ramp(std::int64_t i) {
  return static_cast<double>(i % ramp_period) * 0.25;
}

struct Ramp {
  KOKKOS_FUNCTION double operator()(int i) const { return ramp(i); }
};

/// ramp(0) + ... + ramp(count - 1), in closed form.
double exact_ramp_sum(std::int64_t count);

/// A sum of many doubles.
class SumRival : public Rival {
 public:
  virtual double sum() const = 0;
};

/// An inclusive scan of many doubles, into a second array.
class ScanRival : public Rival {
 public:
  virtual double at(std::int64_t i) const = 0;
};

// CUB over the ramp. `run` leaves the result on the device.
std::shared_ptr<SumRival> make_cub_sum(std::int64_t count);
std::shared_ptr<ScanRival> make_cub_scan(std::int64_t count);

}  // namespace pk::bench
