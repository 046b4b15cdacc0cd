#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include <polykos/filter/result.hpp>
#include <polykos/io/checkpoint.hpp>
#include <polykos/workload/digest.hpp>

namespace pk::filter {

std::uint64_t Result::digest() const {
  return workload::detail::digest_of({{&log_likelihood, 1}, mean, variance, ess});
}

void detail::check(std::span<const double> series, const Options& options, Index width) {
  if (options.particles < 1) {
    throw UsageError(fmt::format("a filter needs at least 1 particle, not {}", options.particles));
  }
  if (series.empty()) throw InputError("the series is empty, so there is nothing to filter");
  const auto infinite = std::ranges::find_if(series, [](double y) { return std::isinf(y); });
  if (infinite != series.end()) {
    throw InputError(
        fmt::format("the series is infinite at index {}; write NaN for a missing observation",
                    (infinite - series.begin()) / width));
  }
}

std::vector<double> detail::log_returns(std::span<const double> prices, const std::string& name) {
  const auto bad = std::ranges::find_if(prices, [](double p) { return p <= 0 || std::isinf(p); });
  if (bad != prices.end()) {
    throw InputError(
        fmt::format("{} holds {} at index {}, but log-returns need finite prices above 0; leave a "
                    "missing price empty or NaN, and give returns without the transform",
                    name, *bad, bad - prices.begin()));
  }
  if (prices.size() < 2) {
    throw InputError(
        fmt::format("log-returns need at least 2 prices, and {} has {}", name, prices.size()));
  }
  std::vector<double> returns(prices.size() - 1);
  for (std::size_t t = 0; t < returns.size(); ++t) {
    returns[t] = 100 * (std::log(prices[t + 1]) - std::log(prices[t]));
  }
  return returns;
}

void detail::expect_same_run(io::Checkpoint& checkpoint, std::span<const double> series,
                             const Options& options) {
  workload::detail::expect_input(checkpoint, "input", workload::detail::digest_of({series}));
  checkpoint.expect("particles", std::to_string(options.particles));
  checkpoint.expect("seed", std::to_string(options.seed));
}

Result detail::summarise(std::span<const WeightSummary> history, Index particles) {
  const auto count = static_cast<double>(particles);
  const double handful = std::min(std::clamp(count / 100, 2.0, 100.0), count / 2);
  Result result;
  for (const WeightSummary& step : history) {
    if (step.effective_size < handful) result.collapsed_steps.push_back(std::ssize(result.ess));
    result.log_likelihood += step.log_mean_weight;
    result.mean.push_back(step.mean);
    result.variance.push_back(step.variance);
    result.ess.push_back(step.effective_size);
  }
  return result;
}

void detail::take_moments(Result& result, std::span<const double> moments, Index components) {
  result.components = components;
  result.mean.clear();
  result.variance.clear();
  for (; !moments.empty(); moments = moments.subspan(1 + 2 * components)) {
    const double weight = moments.front();
    for (Index k = 1; k <= components; ++k) {
      result.mean.push_back(weight > 0 ? moments[k] : std::numeric_limits<double>::quiet_NaN());
      result.variance.push_back(moments[components + k] / weight);
    }
  }
}

}  // namespace pk::filter
