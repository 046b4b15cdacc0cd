#pragma once

#include <memory>
#include <vector>

#include <polykos/support/index.hpp>

#include "baselines/common/rival.hpp"

namespace pk::bench {

inline constexpr int histogram_bins = 1024;

/// Uniform in [0, 1), which spreads a rival's atomics best. `which` is 0 for a sample and 1 for its
/// weight.
POLYKOS_FUNCTION double histogram_input(Index i, int which) {
  auto bits = static_cast<std::uint64_t>(2 * i + which + 1) * 0x9E3779B97F4A7C15U;
  for (int round = 0; round < 2; ++round) bits = (bits ^ bits >> 31) * 0xD6E8FEB86659FD93U;
  return static_cast<double>(bits >> 11) * 0x1p-53;
}

/// Each call adds all the weighted samples to the bins again.
class HistogramRival : public Rival {
 public:
  virtual std::vector<double> bins() const = 0;
};

/// With `Kokkos::atomic_add`.
std::shared_ptr<HistogramRival> make_kokkos_histogram(Index count);
/// With double atomics in each block's shared memory, in plain CUDA.
std::shared_ptr<HistogramRival> make_cuda_histogram(Index count);

}  // namespace pk::bench
