#include <algorithm>
#include <cmath>
#include <limits>

#include <polykos/heat/relaxation.hpp>
#include <polykos/heat/sixth.hpp>
#include <polykos/io/checkpoint.hpp>
#include <polykos/io/series.hpp>
#include <polykos/polykos.hpp>
#include <polykos/workload/digest.hpp>

namespace pk::heat::detail {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

struct Relax {
  POLYKOS_FUNCTION double operator()(Window<double, 2> u) const {
    return 0.25 * (u(-1, 0) + u(1, 0) + u(0, -1) + u(0, 1));
  }
  POLYKOS_FUNCTION double operator()(Window<double, 3> u) const {
    return sixth_of(u(-1, 0, 0) + u(1, 0, 0) + u(0, -1, 0) + u(0, 1, 0) + u(0, 0, -1) + u(0, 0, 1));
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

template <int Rank>
Relaxation<Rank>::Relaxation(const Array<double, Rank>& field)
    : current_(field), first_survey_(survey()) {
  // This allocates, so that a run does not.
  stencil_steps<1>("heat relax", 0, Relax{}, current_);
}

template <int Rank>
Result Relaxation<Rank>::run(const Options& options) {
  residual_ = not_a_number;
  if (options.checkpoint != nullptr) restore(options);
  const auto run_some = [&](Index first, Index count, const ProgressCallback& report) {
    Options some = options;
    some.steps = count;
    some.progress = report;
    return advance_in_batches(first, some);
  };
  Index steps = 0;
  const double seconds = workload::detail::seconds_for(current_.group(), [&] {
    steps =
        workload::detail::run_steps(options.checkpoint, options.steps, options.progress, run_some);
    if (options.frames != nullptr) options.frames->wait();
  });
  return {steps, residual_, seconds};
}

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

// A batch of steps ends with a frame or, without frames, with a report.
template <int Rank>
Index Relaxation<Rank>::advance_in_batches(Index first, const Options& options) {
  constexpr Index reports = 40;
  if (options.frames == nullptr && !options.progress)
    return advance(options.steps, options.tolerance);
  const Index every =
      options.frames != nullptr ? options.frame_every : divide_up(options.steps, reports);
  Index done = 0;
  while (done < options.steps) {
    const Index count = std::min(options.steps - done, every - (first + done) % every);
    const Index steps = advance(count, options.tolerance);
    done += steps;
    if (steps < count) break;
    if (options.frames != nullptr && (first + done) % every == 0) {
      options.frames->append(first + done, current_);
    }
    if (options.progress) {
      options.progress(static_cast<double>(done) / static_cast<double>(options.steps));
    }
  }
  return done;
}

template <int Rank>
Index Relaxation<Rank>::advance(Index steps, std::optional<double> tolerance) {
  if (steps == 0 || (tolerance && residual_ <= *tolerance)) return 0;
  // No step reads a corner, so a NaN there would not show in the changes.
  if (first_survey_.has_nan) tolerance.reset();
  const StencilResult result = stencil_steps<1>(
      "heat relax", {.steps = steps, .tolerance = tolerance, .measures_change = true}, Relax{},
      current_);
  if (!first_survey_.has_nan) residual_ = result.largest_change;
  return result.steps;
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
