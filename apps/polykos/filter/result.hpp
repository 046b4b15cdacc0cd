#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <polykos/resample/weights.hpp>
#include <polykos/workload/progress.hpp>

namespace pk::filter {

/// How a ParticleFilter runs.
struct Options {
  /// On all devices together.
  Index particles = 65536;
  /// It alone decides the random numbers.
  std::uint64_t seed = 0;
  /// If it is set, it is told how far the run has come.
  ProgressCallback progress{};
  /// If not null, the run goes on from it and saves to it.
  io::Checkpoint* checkpoint = nullptr;
};

/// What a ParticleFilter estimates.
struct Result {
  /// Minus infinity if some observation was impossible for every particle.
  double log_likelihood = 0;
  ///@{
  /// Before resampling, for each observation in turn: `components` means and variances, and one
  /// effective sample size.
  std::vector<double> mean;
  std::vector<double> variance;
  std::vector<double> ess;
  ///@}
  /// The steps, from 0, at which a handful of particles held all the weight.
  std::vector<Index> collapsed_steps;
  /// How long this run took.
  double seconds = 0;
  /// How many numbers the state has, or the model's `quantities`.
  Index components = 1;

  /// A hash of the bits of all the estimates.
  std::uint64_t digest() const;
};

namespace detail {

/// Throws InputError or UsageError. Each observation is `width` numbers of the series.
void check(std::span<const double> series, const Options& options, Index width);
/// 100 times the differences of the logarithms, NaN beside a missing price. Throws InputError,
/// which calls the prices `name`, unless there are two and all are positive.
std::vector<double> log_returns(std::span<const double> prices, const std::string& name);
/// Makes the checkpoint refuse another series or other options.
void expect_same_run(io::Checkpoint& checkpoint, std::span<const double> series,
                     const Options& options);
Result summarise(std::span<const WeightSummary> history, Index particles);
/// Replaces the means and variances. `moments` has the numbers of each step's
/// `Moments<components>`.
void take_moments(Result& result, std::span<const double> moments, Index components);

}  // namespace detail
}  // namespace pk::filter
