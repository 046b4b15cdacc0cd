#include "harness/measure.hpp"

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <ranges>
#include <set>
#include <stdexcept>
#include <vector>

namespace pk::bench {
namespace {

double seconds_of(const Side& side) {
  const auto start = std::chrono::steady_clock::now();
  try {
    side.run();
  } catch (const std::exception& error) {
    throw std::runtime_error(side.name + ": " + error.what());
  }
  if (side.projected_seconds) return side.projected_seconds();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double median(std::vector<double> samples) {
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

/// Ours first, then the rivals.
std::vector<const Side*> sides_of(const Comparison& comparison) {
  std::vector<const Side*> sides{&comparison.ours};
  std::set<std::string> names{comparison.ours.name};
  for (const Side& rival : comparison.rivals) {
    if (!names.insert(rival.name).second) {
      throw std::invalid_argument("two sides are named '" + rival.name + "'");
    }
    sides.push_back(&rival);
  }
  return sides;
}

}  // namespace

double Measurement::ratio() const { return std::ranges::min(std::views::values(rivals)) / ours; }

Measurement measure(const Comparison& comparison) {
  if (!comparison.check) throw std::invalid_argument("the comparison has no check");
  const std::vector<const Side*> sides = sides_of(comparison);

  std::vector<std::vector<double>> samples(sides.size());
  const int rounds = comparison.timed_runs.value_or(timed_runs);
  for (int round = -comparison.warm_up_runs.value_or(warm_up_runs); round < rounds; ++round) {
    for (std::size_t side = 0; side < sides.size(); ++side) {
      const double seconds = seconds_of(*sides[side]);
      if (round >= 0) samples[side].push_back(seconds / comparison.units);
    }
  }
  comparison.check();

  Measurement result;
  result.our_name = comparison.ours.name;
  result.ours = median(samples.front());
  result.bytes = comparison.bytes;
  for (std::size_t side = 1; side < sides.size(); ++side) {
    auto& times = sides[side]->report_only ? result.report_only : result.rivals;
    times[sides[side]->name] = median(samples[side]);
  }
  return result;
}

}  // namespace pk::bench
