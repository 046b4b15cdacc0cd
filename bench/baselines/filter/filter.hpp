#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "baselines/common/rival.hpp"

namespace pk::bench {

/// What a filter reports for one observation.
struct FilterStep {
  double log_likelihood_increment;
  double mean;
  double variance;
  double effective_size;
};

/// A bootstrap particle filter for the model in sv_model.hpp, with systematic resampling at every
/// step. `run` filters the whole series from scratch, waits only at the end, and leaves the results
/// on the device.
class FilterRival : public Rival {
 public:
  virtual std::vector<FilterStep> steps() const = 0;

  double log_likelihood() const {
    double sum = 0;
    for (const FilterStep& step : steps()) sum += step.log_likelihood_increment;
    return sum;
  }
};

// These two make one library call a stage.
std::shared_ptr<FilterRival> make_kokkos_filter(const std::vector<double>& series,
                                                std::int64_t particles, std::uint64_t seed);

std::shared_ptr<FilterRival> make_cub_filter(const std::vector<double>& series,
                                             std::int64_t particles, std::uint64_t seed);

enum class Fusion {
  graph,      ///< Two kernels a step, in a graph that is built beforehand.
  persistent  ///< One cooperative kernel for the whole series.
};

/// Hand-written CUDA, for a multiple of 1024 particles.
std::shared_ptr<FilterRival> make_fused_filter(const std::vector<double>& series,
                                               std::int64_t particles, std::uint64_t seed,
                                               Fusion fusion);

}  // namespace pk::bench
