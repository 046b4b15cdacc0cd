#pragma once

// The arithmetic of each stage, for one particle. The Kokkos and CUB filters share it, so that
// they differ only in how the stages are launched.

#include <Kokkos_Macros.hpp>
#include <cmath>
#include <cstdint>

#include "baselines/filter/filter.hpp"
#include "baselines/filter/philox.hpp"
#include "baselines/filter/sv_model.hpp"

namespace pk::bench {

/// Draws a particle's next state. The first step ignores the previous one.
struct Move {
  std::uint64_t seed;
  int step;
  double first_deviation = sv::stationary_deviation();

  KOKKOS_FUNCTION double operator()(int i, double state) const {
    const double noise = draw_normal(seed, step, i);
    if (step == 0) return sv::mu + first_deviation * noise;
    return sv::mu + sv::rho * (state - sv::mu) + sv::sigma * noise;
  }
};

/// The observation's log-density, given a state.
struct Weigh {
  double observation;

  KOKKOS_FUNCTION double operator()(double state) const {
    constexpr double log_two_pi = 1.8378770664093453;
    return -0.5 * (log_two_pi + state + observation * observation * std::exp(-state));
  }
};

/// A weight relative to the largest, whose logarithm is at `peak` on the device.
struct Exponentiate {
  const double* peak;

  KOKKOS_FUNCTION double operator()(double log_weight) const {
    return std::exp(log_weight - *peak);
  }
};

/// Sums of w, w^2, w x and w x^2.
struct Moments {
  double weight = 0;
  double weight_squared = 0;
  double first = 0;
  double second = 0;

  KOKKOS_FUNCTION Moments operator+(const Moments& other) const {
    return {weight + other.weight, weight_squared + other.weight_squared, first + other.first,
            second + other.second};
  }
  KOKKOS_FUNCTION Moments& operator+=(const Moments& other) { return *this = *this + other; }
};

struct MomentsOf {
  const double* states;
  const double* weights;

  KOKKOS_FUNCTION Moments operator()(int i) const {
    const double x = states[i];
    const double w = weights[i];
    return {w, w * w, w * x, w * x * x};
  }
};

/// Systematic resampling: the first particle whose cumulative weight passes tooth `i` of the comb.
struct FindAncestor {
  FindAncestor(const double* cumulative_weights, int particles, std::uint64_t seed, int step)
      : cumulative(cumulative_weights),
        last(particles - 1),
        spacing(1.0 / particles),
        offset(draw_uniforms(seed, step, particles).first) {}  // No particle has this index.

  KOKKOS_FUNCTION int operator()(int i) const {
    const double tooth = (i + offset) * spacing * cumulative[last];
    int low = 0;
    int high = last;
    while (low < high) {
      const int middle = low + (high - low) / 2;
      if (cumulative[middle] > tooth) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    return low;
  }

  const double* cumulative;
  int last;
  double spacing;
  double offset;
};

/// Turns one step's reductions into its results. One launch at the end does this for every step.
struct Summarise {
  const double* peaks;
  const Moments* moments;
  int particles;

  KOKKOS_FUNCTION FilterStep operator()(int step) const {
    const Moments sums = moments[step];
    const double mean = sums.first / sums.weight;
    return {peaks[step] + std::log(sums.weight / particles), mean,
            sums.second / sums.weight - mean * mean,
            sums.weight * sums.weight / sums.weight_squared};
  }
};

}  // namespace pk::bench
