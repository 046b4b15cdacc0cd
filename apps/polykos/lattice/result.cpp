#include <fmt/format.h>

#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include <polykos/lattice/result.hpp>
#include <polykos/support/error.hpp>
#include <polykos/workload/digest.hpp>

namespace pk::lattice {

std::uint64_t Result::digest() const {
  return workload::detail::digest_of({estimates, {&max_abs, 1}});
}

detail::Axis detail::make_axis(std::uint64_t component, Index points) {
  using Wide = __uint128_t;
  const auto count = static_cast<std::uint64_t>(points);
  const Wide first = Wide{component % count} << 64;
  const Wide second = (first % count) << 64;
  // Rounded up, so that a point which is exactly 0 does not come out just below 1.
  return {static_cast<std::uint64_t>(first / count), 0,
          static_cast<std::uint64_t>((second + count - 1) / count)};
}

detail::Axis detail::make_real_axis(double component) {
  // Each of these steps is exact, but for bits below 2^-128.
  double high = 0;
  const double rest = std::modf(0x1p64 * std::fmod(std::fabs(component), 1.0), &high);
  auto stride = static_cast<__uint128_t>(high) << 64 | static_cast<std::uint64_t>(0x1p64 * rest);
  if (component < 0) stride = -stride;
  return {static_cast<std::uint64_t>(stride >> 64), 0, static_cast<std::uint64_t>(stride)};
}

std::vector<detail::Axis> detail::make_axes(const Rule& rule, const Options& options) {
  if (!rule.reals.empty() && !rule.generator.empty()) {
    throw UsageError(
        fmt::format("{} has both whole and real components; give one kind", rule.name));
  }
  if (options.dimension < 1 || options.dimension > rule.dimension()) {
    throw UsageError(fmt::format("{} was built for 1 to {} dimensions, not {}", rule.name,
                                 rule.dimension(), options.dimension));
  }
  if (options.points < 1 || options.points > most_points) {
    throw UsageError(fmt::format("a lattice has from 1 to 2^40 points, not {}", options.points));
  }
  if (options.shifts < 0 || options.shifts > most_shifts) {
    throw UsageError(fmt::format("a lattice has from 0 to 2^20 shifts, not {}", options.shifts));
  }
  std::vector<Axis> axes(options.dimension);
  for (int j = 0; j < options.dimension; ++j) {
    if (!rule.reals.empty() && !std::isfinite(rule.reals[j])) {
      throw UsageError(fmt::format("{} holds {} at index {}; every component must be finite",
                                   rule.name, rule.reals[j], j));
    }
    axes[j] = rule.reals.empty() ? make_axis(rule.generator[j], options.points)
                                 : make_real_axis(rule.reals[j]);
  }
  return axes;
}

std::uint64_t detail::digest_of(const Rule& rule, const Options& options) {
  std::uint64_t digest = 0;
  for (int j = 0; j < options.dimension; ++j) {
    digest += rule.reals.empty() ? workload::detail::digest_term(j, rule.generator[j])
                                 : workload::detail::digest_term(j, rule.reals[j]);
  }
  return digest;
}

std::optional<std::string> detail::doubt_about(const Result& result, Index points) {
  const double size = std::fabs(result.integral);
  if (result.max_abs == 0) {
    return "the integrand was 0 at every point: it underflowed, or no point met it; use fewer "
           "dimensions or other parameters";
  }
  if (size < std::numeric_limits<double>::min() && result.max_abs < 1e-290) {
    return "the integral underflowed float64; use fewer dimensions or other parameters";
  }
  if (2 * result.std_error > size) {
    return "the standard error is over half of the integral, which therefore has no certain digit; "
           "unless it is near 0, use more points or fewer dimensions";
  }
  // With one shift, only this shows a peak that the points have missed.
  const double values = static_cast<double>(points) * static_cast<double>(result.estimates.size());
  if (2 * (result.max_abs / values) > size) {
    return "one point weighs over half as much as the whole integral, which therefore has no "
           "certain digit; use more points or fewer dimensions";
  }
  return std::nullopt;
}

Result detail::summarise(std::vector<double> estimates, double max_abs) {
  const auto count = static_cast<double>(estimates.size());
  const double mean = std::accumulate(estimates.begin(), estimates.end(), 0.0) / count;
  // In high dimensions the values are so large that their squares would overflow.
  double spread = 0;
  for (const double estimate : estimates) spread = std::hypot(spread, estimate - mean);
  const double std_error = estimates.size() > 1 ? spread / std::sqrt(count * (count - 1))
                                                : std::numeric_limits<double>::quiet_NaN();
  return {mean, std_error, max_abs, std::move(estimates)};
}

}  // namespace pk::lattice
