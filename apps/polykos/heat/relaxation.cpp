#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include <polykos/heat/relaxation.hpp>
#include <polykos/io/checkpoint.hpp>
#include <polykos/io/series.hpp>
#include <polykos/polykos.hpp>
#include <polykos/workload/digest.hpp>

namespace pk::heat::detail {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// With a last argument, it also finds the largest change.
template <int Rank>
struct Relax {
  View<const double, Rank> in;
  View<double, Rank> out;

  POLYKOS_FUNCTION double operator()(Index i, Index j) const {
    return out(i, j) = 0.25 * (in(i - 1, j) + in(i + 1, j) + in(i, j - 1) + in(i, j + 1));
  }
  POLYKOS_FUNCTION double operator()(Index i, Index j, Index k) const {
    return out(i, j, k) = (in(i - 1, j, k) + in(i + 1, j, k) + in(i, j - 1, k) + in(i, j + 1, k) +
                           in(i, j, k - 1) + in(i, j, k + 1)) /
                          6;
  }
  POLYKOS_FUNCTION void operator()(Index i, Index j, double& change) const {
    change = pk::max(change, std::fabs(in(i, j) - (*this)(i, j)));
  }
  POLYKOS_FUNCTION void operator()(Index i, Index j, Index k, double& change) const {
    change = pk::max(change, std::fabs(in(i, j, k) - (*this)(i, j, k)));
  }
};

template <int Rank>
struct Inspect {
  View<const double, Rank> field;

  POLYKOS_FUNCTION void operator()(Index i, Index j, std::uint64_t& digest, Index& nans,
                                   double& largest) const {
    note(i * field.extent(1) + j, field(i, j), digest, nans, largest);
  }
  POLYKOS_FUNCTION void operator()(Index i, Index j, Index k, std::uint64_t& digest, Index& nans,
                                   double& largest) const {
    note((i * field.extent(1) + j) * field.extent(2) + k, field(i, j, k), digest, nans, largest);
  }
  POLYKOS_FUNCTION static void note(Index at, double value, std::uint64_t& digest, Index& nans,
                                    double& largest) {
    digest += workload::detail::digest_term(at, value);
    nans += std::isnan(value) ? 1 : 0;
    largest = pk::max(largest, std::isnan(value) ? HUGE_VAL : std::fabs(value));
  }
};

struct Tally {
  Index steps = 0;
  double residual = 0;
};

struct EndStep {
  double tolerance;
  View<const double, 0> change;
  View<Tally, 0> tally;
  View<bool, 0> is_converged;

  POLYKOS_FUNCTION void operator()() const {
    // A field with no interior has no change at all.
    const double residual = pk::max(0.0, change());
    tally() = {tally().steps + 1, residual};
    is_converged() = residual <= tolerance;
  }
};

namespace {

template <int Rank>
using Field = Array<double, Rank>;

template <int Rank>
void relax(const Field<Rank>& from, const Field<Rank>& to) {
  exchange_halo(from);
  parallel_for("heat relax", to.interior(), Relax<Rank>{from.read_with_halo(), to.write()});
}

template <int Rank>
Scalar<double> relax_and_measure(const Field<Rank>& from, const Field<Rank>& to) {
  exchange_halo(from);
  return parallel_reduce("heat relax and measure", to.interior(),
                         Relax<Rank>{from.read_with_halo(), to.write()}, Max<double>{});
}

}  // namespace

template <int Rank>
Relaxation<Rank>::Relaxation(const Array<double, Rank>& field)
    : current_(field), next_(clone(field, field.name() + " next")), first_survey_(survey()) {}

template <int Rank>
Result Relaxation<Rank>::run(const Options& options) {
  residual_ = not_a_number;
  if (options.checkpoint != nullptr) restore(options);
  const auto run_some = [&](Index first, Index count, const ProgressCallback& report) {
    Options some = options;
    some.steps = count;
    some.progress = report;
    return options.frames != nullptr ? advance_with_frames(first, some) : advance(some);
  };
  Index steps = 0;
  const double seconds = workload::detail::seconds_for(current_.group(), [&] {
    steps =
        workload::detail::run_steps(options.checkpoint, options.steps, options.progress, run_some);
    if (options.frames != nullptr) options.frames->wait();
  });
  return {steps, residual_, seconds};
}

// The other field needs no saving: its boundary is the input's, and a step overwrites the rest.
template <int Rank>
void Relaxation<Rank>::restore(const Options& options) {
  io::Checkpoint& checkpoint = *options.checkpoint;
  workload::detail::expect_input(checkpoint, "input", digest());
  checkpoint.add("u", current_);
  checkpoint.add("residual", residual_);
  if (options.frames != nullptr) {
    checkpoint.expect("output-every", std::to_string(options.frame_every));
    checkpoint.add(*options.frames);
  }
  checkpoint.restore(options.steps);
}

template <int Rank>
Index Relaxation<Rank>::advance_with_frames(Index first, const Options& options) {
  const Index every = options.frame_every;
  Index done = 0;
  while (done < options.steps) {
    const Index count = std::min(options.steps - done, every - (first + done) % every);
    const Index steps = advance({count, options.tolerance, {}, options.checkpoint});
    done += steps;
    if (steps < count) break;
    if ((first + done) % every == 0) options.frames->append(first + done, current_);
    if (options.progress) {
      options.progress(static_cast<double>(done) / static_cast<double>(options.steps));
    }
  }
  return done;
}

template <int Rank>
Index Relaxation<Rank>::advance(const Options& options) {
  if (options.steps == 0 || (options.tolerance && residual_ <= *options.tolerance)) return 0;
  // No step reads a corner, so a NaN there would not show in the changes.
  const Result result = options.tolerance && !first_survey_.has_nan
                            ? run_to_tolerance(options, *options.tolerance)
                            : run_fixed_steps(options);
  if (!first_survey_.has_nan) residual_ = result.residual;
  // An odd number of steps swaps the fields.
  if (options.checkpoint != nullptr) options.checkpoint->add("u", current_);
  return result.steps;
}

template <int Rank>
Result Relaxation<Rank>::run_fixed_steps(const Options& options) {
  const Group& group = current_.group();
  const Index unmeasured = options.steps - 1;
  repeat(
      group, unmeasured / 2,
      [&] {
        relax(current_, next_);
        relax(next_, current_);
      },
      workload::detail::reporting_to(options.progress, group, unmeasured / 2));
  if (unmeasured % 2 == 1) {
    relax(current_, next_);
    std::swap(current_, next_);
  }
  const Scalar<double> change = relax_and_measure(current_, next_);
  std::swap(current_, next_);
  return {options.steps, pk::max(0.0, change.value())};
}

template <int Rank>
Result Relaxation<Rank>::run_to_tolerance(const Options& options, double tolerance) {
  const Group& group = current_.group();
  const Scalar<Tally> tally(group, "heat tally");
  const Scalar<bool> is_converged(group, "heat convergence");
  const auto step = [&](const Field<Rank>& from, const Field<Rank>& to) {
    const Scalar<double> change = relax_and_measure(from, to);
    single("heat test", group,
           EndStep{tolerance, change.read(), tally.read_write(), is_converged.write()});
  };
  repeat_until(
      group, options.steps / 2,
      [&] {
        step(current_, next_);
        stop_if(is_converged);
        step(next_, current_);
        stop_if(is_converged);
      },
      workload::detail::reporting_to(options.progress, group, options.steps / 2));
  if (options.steps % 2 == 1 && !is_converged.value()) step(current_, next_);
  const Tally total = tally.value();
  if (total.steps % 2 == 1) std::swap(current_, next_);
  return {total.steps, total.residual};
}

template <int Rank>
Survey Relaxation<Rank>::survey() const {
  const auto [digest, nans, largest] =
      parallel_reduce("heat inspect", current_.range(), Inspect<Rank>{current_.read()},
                      Sum<std::uint64_t>{}, Sum<Index>{}, Max<double>{});
  return {digest.value(), nans.value() > 0, pk::max(0.0, largest.value())};
}

template class Relaxation<2>;
template class Relaxation<3>;

}  // namespace pk::heat::detail
