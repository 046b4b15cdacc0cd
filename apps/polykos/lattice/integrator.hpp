#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <tuple>
#include <utility>

#include <polykos/io/checkpoint.hpp>
#include <polykos/lattice/result.hpp>
#include <polykos/polykos.hpp>

namespace pk::lattice {
namespace detail {

struct DrawShift {
  std::uint64_t seed;
  Step step;
  View<Axis> axes;

  POLYKOS_FUNCTION void operator()(Index j) const {
    axes(j).shift = Random(seed, step(), j).bits();
  }
};

template <class Integrand, bool IsShort, bool IsShifted>
struct Evaluate {
  static constexpr bool is_compute_bound = true;
  Integrand integrand;
  View<const Axis> axes;

  POLYKOS_FUNCTION void operator()(Index i, double& sum, double& max_abs) const {
    const double value = integrand(Point(axes, i, IsShort, IsShifted));
    sum += value;
    max_abs = pk::max(max_abs, std::fabs(value));
  }
};

struct EndShift {
  double points;
  Step step;
  View<const double, 0> sum;
  View<const double, 0> max_abs;
  View<double> estimates;
  View<double, 0> overall_max_abs;

  POLYKOS_FUNCTION void operator()() const {
    estimates(step()) = sum() / points;
    overall_max_abs() = pk::max(step() == 0 ? 0.0 : overall_max_abs(), max_abs());
  }
};

}  // namespace detail

/// Integrates `integrand(const Point&)` over the unit cube by a lattice rule, randomly shifted or
/// not. The sum and the largest magnitude come from one pass, and no value is stored.
template <class Integrand>
class Integrator {
 public:
  /// Throws UsageError for options that are out of range, or that the rule cannot serve.
  Integrator(const Group& group, const Rule& rule, const Integrand& integrand, Options options)
      : integrand_(integrand),
        options_(std::move(options)),
        axes_(group, "lattice axes", detail::make_axes(rule, options_)),
        estimates_(group, "estimates", std::max<Index>(options_.shifts, 1)),
        max_abs_(group, "max_abs"),
        rule_digest_(detail::digest_of(rule, options_)),
        is_short_(rule.reals.empty() && detail::Axis::is_short_for(options_.points)) {}

  /// Runs all the shifts, or those that the checkpoint lacks, and waits for the result. A
  /// checkpoint cannot see the integrand: give its parameters to `Checkpoint::expect` first.
  Result run() const {
    const Group& group = axes_.group();
    if (options_.checkpoint != nullptr) restore(*options_.checkpoint);
    const auto run_some = [&](Index first, Index count, const ProgressCallback& report) {
      return repeat(
          group, count, [&](const Step& step) { integrate_one_shift(step); },
          workload::detail::reporting_to(report, group, count, first));
    };
    const double seconds = workload::detail::seconds_for(group, [&] {
      workload::detail::run_steps(options_.checkpoint, estimates_.size(), options_.progress,
                                  run_some);
    });
    Result result = detail::summarise(to_vector(estimates_), max_abs_.value());
    result.seconds = seconds;
    return result;
  }

 private:
  void restore(io::Checkpoint& checkpoint) const {
    checkpoint.expect("dim", std::to_string(options_.dimension));
    checkpoint.expect("points", std::to_string(options_.points));
    checkpoint.expect("shifts", std::to_string(options_.shifts));
    checkpoint.expect("seed", std::to_string(options_.seed));
    workload::detail::expect_input(checkpoint, "input", rule_digest_);
    checkpoint.add("estimates", estimates_);
    checkpoint.add("max_abs", max_abs_);
    checkpoint.restore();
  }

  template <bool IsShort, bool IsShifted>
  std::tuple<Scalar<double>, Scalar<double>> evaluate() const {
    return parallel_reduce(
        "lattice evaluate", range(axes_.group(), options_.points),
        detail::Evaluate<Integrand, IsShort, IsShifted>{integrand_, axes_.read()}, Sum<double>{},
        Max<double>{});
  }

  std::tuple<Scalar<double>, Scalar<double>> shift_and_evaluate(const Step& step) const {
    if (options_.shifts == 0) return evaluate<false, false>();
    parallel_for("lattice shift", axes_.range(),
                 detail::DrawShift{options_.seed, step, axes_.read_write()});
    return is_short_ ? evaluate<true, true>() : evaluate<false, true>();
  }

  void integrate_one_shift(const Step& step) const {
    const Group& group = axes_.group();
    const auto [sum, max_abs] = shift_and_evaluate(step);
    single("lattice estimate", group,
           detail::EndShift{static_cast<double>(options_.points), step, sum.read(), max_abs.read(),
                            estimates_.write(), max_abs_.read_write()});
  }

  Integrand integrand_;
  Options options_;
  Replicated<detail::Axis> axes_;
  Replicated<double> estimates_;
  Scalar<double> max_abs_;
  std::uint64_t rule_digest_;
  bool is_short_;
};

}  // namespace pk::lattice
