#pragma once

#include <cmath>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include <polykos/filter/detail/moments.hpp>
#include <polykos/filter/result.hpp>
#include <polykos/io/checkpoint.hpp>
#include <polykos/polykos.hpp>

namespace pk::filter {
namespace detail {

template <class Model>
struct DrawFirstState {
  Model model;
  std::uint64_t seed;
  View<StateOf<Model>> states;

  POLYKOS_FUNCTION void operator()(Index i) const {
    Random random(seed, 0, i);
    states(i) = model.initial(random);
  }
};

template <class Model>
struct MoveAndWeigh {
  using State = StateOf<Model>;
  /// As many as the registers hold.
  static constexpr int batch = sizeof(State) <= 16 ? 4 : 1;
  Model model;
  std::uint64_t seed;
  Step step;
  View<const ObservationOf<Model>> series;
  View<const State> parents;
  View<State> particles;

  POLYKOS_FUNCTION Sample operator()(Index i) const {
    const Index items[1] = {i};
    Sample samples[1];
    (*this)(items, samples);
    return samples[0];
  }

  // Stage by stage, so that no branch lies between the particles' arithmetic.
  template <int Count>
  POLYKOS_FUNCTION void operator()(const Index (&items)[Count], Sample (&samples)[Count]) const {
    State x[Count];
    POLYKOS_UNROLL()
    for (int k = 0; k < Count; ++k) x[k] = parents(items[k]);
    const Index t = step();
    const ObservationOf<Model> y = series(t);
    if (t > 0) {
      POLYKOS_UNROLL()
      for (int k = 0; k < Count; ++k) x[k] = moved(x[k], t, items[k]);
    }
    POLYKOS_UNROLL()
    for (int k = 0; k < Count; ++k) {
      particles(items[k]) = x[k];
      samples[k].log_weight = 0;
    }
    if (!is_missing(y)) {
      POLYKOS_UNROLL()
      for (int k = 0; k < Count; ++k) samples[k].log_weight = log_density(y, x[k], t);
    }
    POLYKOS_UNROLL()
    for (int k = 0; k < Count; ++k) samples[k].value = first_quantity(x[k]);
  }

  POLYKOS_FUNCTION State moved(State& x, Index t, Index i) const {
    Random random(seed, t, i);
    if constexpr (MovesWithoutTime<Model>) {
      return model.move(x, random);
    } else {
      return model.move(x, random, t);
    }
  }

  POLYKOS_FUNCTION double log_density(const ObservationOf<Model>& y, State& x,
                                      [[maybe_unused]] Index t) const {
    if constexpr (WeighsWithoutTime<Model>) {
      return model.log_density(y, x);
    } else {
      return model.log_density(y, x, t);
    }
  }

  POLYKOS_FUNCTION double first_quantity(const StateOf<Model>& x) const {
    if constexpr (std::is_same_v<QuantitiesOf<Model>, double>) {
      return quantities_of(model, x);
    } else {
      return components_of(quantities_of(model, x)).at[0];
    }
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
/// model is. An observation that is all NaN is missing; one that is partly NaN goes to the model.
template <class Model>
class ParticleFilter {
  static_assert(detail::is_valid_model<Model>());

 public:
  /// What the model's `initial` returns.
  using State = detail::StateOf<Model>;
  /// The model's member type of that name, or else double.
  using Observation = detail::ObservationOf<Model>;

  /// Allocates two states and 9 bytes for each particle.
  ParticleFilter(const Group& group, const Model& model, std::span<const Observation> series,
                 Options options)
      : model_(model),
        options_(std::move(options)),
        series_(group, "series", checked(series, options_)),
        history_(group, "history", series_.size()),
        moments_(has_moments ? Replicated<Moments>(group, "moments", series_.size())
                             : Replicated<Moments>()),
        parents_(group, "parents", options_.particles),
        particles_(zeros_like<State>(parents_, "particles")),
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
    if constexpr (has_moments) {
      detail::take_moments(result, detail::flattened<Moments>(to_vector(moments_)), quantities);
    }
    result.seconds = seconds;
    return result;
  }

 private:
  static constexpr int quantities = detail::component_count<detail::QuantitiesOf<Model>>;
  static constexpr bool has_moments = quantities > 1;
  using Moments = detail::Moments<quantities>;

  static std::span<const Observation> checked(std::span<const Observation> series,
                                              const Options& options) {
    detail::check(detail::flattened(series), options, detail::component_count<Observation>);
    return series;
  }

  Index restore(io::Checkpoint& checkpoint) const {
    using Part = std::conditional_t<detail::is_made_of_doubles<State>, double, std::uint8_t>;
    detail::expect_same_run(checkpoint, detail::flattened<Observation>(to_vector(series_)),
                            options_);
    checkpoint.add<Part>("particles", parents_);
    checkpoint.add<double>("history", history_);
    if constexpr (has_moments) checkpoint.add<double>("moments", moments_);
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
    if constexpr (has_moments) measure(step);
    resample(parents_, particles_, weights_, offset_);
  }

  void measure(const Step& step) const {
    const Scalar<Moments> moments =
        parallel_reduce("filter moments", particles_.range(),
                        detail::AddMoments<Model>{model_, step, history_.read(), weights_.read(),
                                                  particles_.read()},
                        detail::JoinMoments<quantities>{});
    single("filter keep moments", particles_.group(),
           detail::StoreMoments<quantities>{step, moments.read(), moments_.write()});
  }

  Model model_;
  Options options_;
  Replicated<Observation> series_;
  Replicated<WeightSummary> history_;
  Replicated<Moments> moments_;
  Array<State> parents_;
  Array<State> particles_;
  Weights weights_;
  Scalar<double> offset_;
};

}  // namespace pk::filter
