#include "baselines/filter/filter_problem.hpp"

#include <cmath>
#include <nlohmann/json.hpp>
#include <string>

#include "baselines/filter/sv_model.hpp"
#include "harness/comparison.hpp"
#include "harness/expect.hpp"

namespace pk::bench {
namespace {

constexpr std::uint64_t series_seed = 2024;
constexpr std::uint64_t filter_seed = 1;

// An estimate's standard deviation is about 0.5 sqrt(steps / particles). This allows eight.
constexpr double tolerance_factor = 4;

std::string to_json(const FilterProblem& problem) {
  return nlohmann::json{{"series", problem.series},
                        {"particles", problem.particles},
                        {"seed", problem.seed},
                        {"exact_log_likelihood", problem.exact_log_likelihood},
                        {"tolerance", problem.tolerance},
                        {"mu", sv::mu},
                        {"rho", sv::rho},
                        {"sigma", sv::sigma},
                        {"stationary_deviation", sv::stationary_deviation()}}
      .dump();
}

[[maybe_unused]] const bool registered =
    register_input("filter_vs_best", [] { return to_json(large_filter_problem()); }) &&
    register_input("filter_small_vs_best", [] { return to_json(small_filter_problem()); });

}  // namespace

void FilterProblem::check(std::string_view side, double log_likelihood) const {
  expect_near("the log-likelihood from " + std::string(side), log_likelihood, exact_log_likelihood,
              tolerance);
}

FilterProblem make_filter_problem(std::int64_t particles, int steps) {
  const std::vector<double> series = simulate_sv(steps, series_seed);
  return {.series = series,
          .particles = particles,
          .seed = filter_seed,
          .exact_log_likelihood = sv_log_likelihood(series),
          .tolerance = tolerance_factor * std::sqrt(steps / static_cast<double>(particles))};
}

FilterProblem large_filter_problem() { return make_filter_problem(1 << 24, 100); }

FilterProblem small_filter_problem() { return make_filter_problem(1 << 16, 750); }

}  // namespace pk::bench
