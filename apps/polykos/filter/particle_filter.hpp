#pragma once

#include <cmath>
#include <span>
#include <utility>

#include <polykos/filter/result.hpp>
#include <polykos/io/checkpoint.hpp>
#include <polykos/polykos.hpp>

namespace pk::filter {
namespace detail {

template <class Model>
struct DrawFirstState {
  Model model;
  std::uint64_t seed;
  View<double> states;

  POLYKOS_FUNCTION void operator()(Index i) const {
    Random random(seed, 0, i);
    states(i) = model.initial(random);
  }
};

template <class Model>
struct MoveAndWeigh {
  Model model;
  std::uint64_t seed;
  Step step;
  View<const double> series;
  View<const double> parents;
  View<double> particles;

  POLYKOS_FUNCTION Sample operator()(Index i) const {
    double x = parents(i);
    const Index t = step();
    const double y = series(t);
    Random random(seed, t, i);
    if (t > 0) x = model.move(x, random);
    particles(i) = x;
    return {std::isnan(y) ? 0 : model.log_density(y, x), x};
  }
};

struct EndStep {
  /// No particle has this index, so the offset has a random stream of its own.
  static constexpr Index offset_stream = -1;
  std::uint64_t seed;
  Step step;
  View<WeightSummary> history;
  View<double, 0> offset;

  POLYKOS_FUNCTION void operator()(const WeightSummary& summary) const {
    const Index t = step();
    history(t) = summary;
    offset() = Random(seed, t, offset_stream).uniform();
  }
};

}  // namespace detail

/// A bootstrap particle filter with systematic resampling at every step. See models.hpp for what a
/// model is. NaN in the series is a missing observation.
template <class Model>
class ParticleFilter {
 public:
  /// Allocates 25 bytes a particle.
  ParticleFilter(const Group& group, const Model& model, std::span<const double> series,
                 Options options)
      : model_(model),
        options_(std::move(options)),
        series_(group, "series", detail::checked(series, options_)),
        history_(group, "history", series_.size()),
        parents_(group, "parents", options_.particles),
        particles_(zeros_like<double>(parents_, "particles")),
        weights_(particles_, "weights"),
        offset_(group, "resampling offset") {}

  /// Filters the series from the start, or from the checkpoint's step, and waits for the result. A
  /// checkpoint cannot see the model: give its parameters to `Checkpoint::expect` first.
  Result run() const {
    const Group& group = parents_.group();
    const bool is_resumed = options_.checkpoint != nullptr && restore(*options_.checkpoint) > 0;
    const auto run_some = [&](Index first, Index count, const ProgressCallback& report) {
      return repeat(
          group, count, [&](const Step& step) { advance(step); },
          workload::detail::reporting_to(report, group, count, first));
    };
    const double seconds = workload::detail::seconds_for(group, [&] {
      if (!is_resumed) draw_first_states();
      workload::detail::run_steps(options_.checkpoint, series_.size(), options_.progress, run_some);
    });
    Result result = detail::summarise(to_vector(history_), options_.particles);
    result.seconds = seconds;
    return result;
  }

 private:
  Index restore(io::Checkpoint& checkpoint) const {
    detail::expect_same_run(checkpoint, to_vector(series_), options_);
    checkpoint.add("particles", parents_);
    checkpoint.add<double>("history", history_);
    return checkpoint.restore();
  }

  void draw_first_states() const {
    parallel_for("filter first states", parents_.range(),
                 detail::DrawFirstState<Model>{model_, options_.seed, parents_.write()});
  }

  void advance(const Step& step) const {
    weigh("filter move and weigh", weights_,
          detail::MoveAndWeigh<Model>{model_, options_.seed, step, series_.read(), parents_.read(),
                                      particles_.write()},
          detail::EndStep{options_.seed, step, history_.write(), offset_.write()});
    resample(parents_, particles_, weights_, offset_);
  }

  Model model_;
  Options options_;
  Replicated<double> series_;
  Replicated<WeightSummary> history_;
  Array<double> parents_;
  Array<double> particles_;
  Weights weights_;
  Scalar<double> offset_;
};

}  // namespace pk::filter
