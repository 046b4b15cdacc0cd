#pragma once

#include <Kokkos_Macros.hpp>
#include <cstdint>
#include <memory>
#include <vector>

#include "baselines/common/rival.hpp"

namespace pk::bench {

// Every point count in this file is a power of two.

inline constexpr std::uint32_t korobov_multiplier = 17797;

/// The powers of `korobov_multiplier` modulo 2^32, from 1.
std::vector<std::uint64_t> bench_generating_vector(int dimension);

/// It peaks at (2/3, 1/2), which no lattice holds, so each point count has its own maximum.
KOKKOS_INLINE_FUNCTION double cheap_integrand(double x0, double x1) {
  return x0 * x0 * (1 - x0) * x1 * (1 - x1);
}

/// The integrand at point `i` of the unshifted 2-D lattice. Host and GPU give the same bits.
KOKKOS_INLINE_FUNCTION double cheap_at(std::int64_t i, std::int64_t points) {
  const double spacing = 1 / static_cast<double>(points);
  const std::uint64_t second = (static_cast<std::uint64_t>(i) * korobov_multiplier) & (points - 1);
  return cheap_integrand(static_cast<double>(i) * spacing, static_cast<double>(second) * spacing);
}

/// The largest `cheap_at`, computed serially.
double serial_cheap_max(std::int64_t points);

/// Finds the largest `cheap_at`. Each call ends with the result on the host.
class MaxRival : public Rival {
 public:
  virtual double max() const = 0;
};

/// Stores every value, copies them all to pageable memory, and searches there.
std::shared_ptr<MaxRival> make_naive_lattice_max(std::int64_t points);

/// Plain Kokkos, reducing into a host double.
std::shared_ptr<MaxRival> make_kokkos_lattice_max(std::int64_t points);

/// The exact value of Keister's integral in 25 dimensions.
inline constexpr double exact_keister_25 = -1356914.097897919;

/// Keister's integral by the rule of `bench_generating_vector`. Each call does every random shift,
/// and leaves the results on the device.
class KeisterRival : public Rival {
 public:
  /// The mean over the shifts.
  virtual double integral() const = 0;

  /// From the spread of the shifts; NaN if there is only one.
  virtual double standard_error() const = 0;

  /// The largest |f| at any point of any shift.
  virtual double max_abs() const = 0;
};

/// Hand-written CUDA with CUB's block reduction. One launch covers all the shifts.
std::shared_ptr<KeisterRival> make_cuda_keister(std::int64_t points, int dimension, int shifts,
                                                std::uint64_t seed);

}  // namespace pk::bench
