#pragma once

#include <Kokkos_Macros.hpp>
#include <cmath>
#include <cstdint>
#include <memory>
#include <vector>

#include "baselines/common/rival.hpp"

namespace pk::bench {

// Weights and states lie in [0, 1]. The arithmetic is correctly rounded and every fusion is
// explicit, so the host and any GPU give the same bits.

KOKKOS_INLINE_FUNCTION double initial_weight(std::int64_t i) {
  return (static_cast<std::uint32_t>(i) * 2654435761u) * 0x1p-32;
}

/// An element's new state, at the cost of one dependent multiply-add a round.
KOKKOS_INLINE_FUNCTION double phase_one(double weight, std::int64_t i, int rounds) {
  const double drive = std::fma(static_cast<double>(i & 1023), 0x1p-12, 0.25);
  double x = 0.5 * weight;
  for (int round = 0; round < rounds; ++round) x = std::fma(-x, x, drive);
  return std::fma(0.5, weight, x);  // The rounds contract, so x alone would forget the weight.
}

/// An element's new weight, from its own state, its mirror image's, and one in a scattered block.
/// Wrapping the sum keeps the weights from settling, which would hide a stale read.
template <class States>
KOKKOS_INLINE_FUNCTION double phase_two(const States& states, std::int64_t i, std::int64_t count) {
  constexpr std::int64_t block = 256;
  const std::int64_t scattered = ((i / block * 40503 + 1) * block + i % block) % count;
  const double sum = states(i) + states(count - 1 - i) + states(scattered);
  return sum - std::floor(sum);
}

/// `States` for a plain array.
struct StatesAt {
  const double* values;

  KOKKOS_FUNCTION double operator()(std::int64_t i) const { return values[i]; }
};

/// Each call is one iteration, phase one and then phase two, and continues from the last.
class TwoPhaseRival : public Rival {
 public:
  virtual std::vector<double> weights() const = 0;

  /// Goes back to the initial weights.
  virtual void reset() = 0;

  /// The share of the last `run` that went on copies, by the host's clock.
  virtual double copy_share() const = 0;
};

/// Two slices of `slice_sms` SMs each, which swap their halves through pinned memory while nothing
/// else runs.
std::shared_ptr<TwoPhaseRival> make_naive_two_phase(std::int64_t count, int rounds, int slice_sms);

/// Measures the `rounds` at which that loop spends half its time on copies.
int rounds_for_half_copy_time(std::int64_t count, int slice_sms);

}  // namespace pk::bench
