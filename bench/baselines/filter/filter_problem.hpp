#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace pk::bench {

/// What every side of a filter comparison is given, and the answer that it must reach.
struct FilterProblem {
  std::vector<double> series;
  std::int64_t particles = 0;
  std::uint64_t seed = 0;
  double exact_log_likelihood = 0;
  double tolerance = 0;

  /// Throws, naming `side`, if its estimate is further off than chance explains.
  void check(std::string_view side, double log_likelihood) const;
};

/// A synthetic series from the model in sv_model.hpp.
FilterProblem make_filter_problem(std::int64_t particles, int steps);

// The Python rivals are given these two as well.
FilterProblem large_filter_problem();  ///< 2^24 particles, 100 steps.
FilterProblem small_filter_problem();  ///< 2^16 particles, 750 steps.

}  // namespace pk::bench
