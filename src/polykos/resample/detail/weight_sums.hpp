#pragma once

#include <cmath>

#include <polykos/backend/detail/fast_math.hpp>
#include <polykos/backend/detail/lanes.hpp>
#include <polykos/kernels/reducers.hpp>
#include <polykos/resample/weights.hpp>

// Weights are summed relative to an anchor, which is one of the heaviest samples so far. Relative
// to its weight nothing overflows, and about its value the variance does not cancel.
namespace pk::detail {

inline constexpr double no_weight = Extremes<double>::lowest;

/// Never fused with a sum, so that it is the same in every kernel.
POLYKOS_FUNCTION double rounded_product(double a, double b) {
#if POLYKOS_ON_GPU
  return __dmul_rn(a, b);
#else
  return a * b;
#endif
}

/// Finds the sample with the highest log weight.
struct Heaviest {
  using value_type = Sample;
  POLYKOS_FUNCTION Sample identity() const { return {no_weight, 0}; }
  POLYKOS_FUNCTION void join(Sample& into, const Sample& other) const {
    if (other.log_weight > into.log_weight) into = other;
  }
};

/// Sums of w, w^2, w d and w d^2, where w and d are weight and value relative to the anchor.
struct WeightSums {
  double weight = 0;
  double squared_weight = 0;
  double first_moment = 0;
  double second_moment = 0;

  POLYKOS_FUNCTION void operator+=(const WeightSums& other) {
    weight += other.weight;
    squared_weight += other.squared_weight;
    first_moment += other.first_moment;
    second_moment += other.second_moment;
  }

  POLYKOS_FUNCTION void add(double w, double d) {
    const double moment = w * d;
    weight += w;
    squared_weight = std::fma(w, w, squared_weight);
    first_moment += moment;
    second_moment = std::fma(moment, d, second_moment);
  }
};

struct AnchoredSums {
  /// A somewhat heavier sample keeps the anchor, so that it seldom moves.
  static constexpr double slack = 8;

  Sample anchor{no_weight, 0};
  WeightSums sums;

  POLYKOS_FUNCTION WeightSums relative_to(const Sample& heavier) const {
    const double factor = bounded_exp(anchor.log_weight - heavier.log_weight);
    const double shift = anchor.value - heavier.value;
    const double first = std::fma(sums.weight, shift, sums.first_moment);
    const double second = std::fma(shift, first + sums.first_moment, sums.second_moment);
    // No branch, so that the loads for several calls overlap.
    const auto scaled = [factor](double sum) {
      const double product = computed_here(rounded_product(factor, sum));
      return factor == 0 ? 0 : product;
    };
    return {rounded_product(factor, sums.weight),
            rounded_product(factor * factor, sums.squared_weight), scaled(first), scaled(second)};
  }

  /// The log weight must be finite.
  POLYKOS_FUNCTION void add(const Sample& sample) {
    if (sample.log_weight > anchor.log_weight + slack) {
      if (sums.weight > 0) sums = relative_to(sample);
      anchor = sample;
      sums += {1, 1, 0, 0};
    } else {
      sums.add(bounded_exp(sample.log_weight - anchor.log_weight), sample.value - anchor.value);
    }
  }

  /// Gives the bits of `add` for each sample in turn, at half its cost, if in the whole warp all
  /// have weight and none moves an anchor. Otherwise it does nothing, and returns false.
  template <int Count>
  POLYKOS_FUNCTION bool add_if_near(const Sample (&samples)[Count]) {
    const Sample base = sums.weight > 0 ? anchor : samples[0];
    bool are_near = std::fabs(base.value) < Extremes<double>::highest;
    POLYKOS_UNROLL()
    for (const Sample& sample : samples) {
      are_near &= lies_between(-700, sample.log_weight - base.log_weight, slack);
    }
    if (lanes::ballot(!are_near) != 0) return false;
    anchor = base;
    POLYKOS_UNROLL()
    for (const Sample& sample : samples) {
      sums.add(moderate_exp(sample.log_weight - base.log_weight), sample.value - base.value);
    }
    return true;
  }

  POLYKOS_FUNCTION WeightSummary summary(Index count) const {
    const double inverse = 1 / sums.weight;
    const double shift = sums.first_moment * inverse;
    const double mean_weight = sums.weight / static_cast<double>(greater<Index>(count, 1));
    return {anchor.log_weight + std::log(mean_weight),
            sums.weight > 0 ? sums.weight * sums.weight / sums.squared_weight : 0,
            anchor.value + shift, pk::max(0.0, sums.second_moment * inverse - shift * shift)};
  }
};

}  // namespace pk::detail
