#pragma once

#include <cmath>

#include <polykos/array/view.hpp>
#include <polykos/filter/detail/model_traits.hpp>
#include <polykos/repeat/step.hpp>
#include <polykos/resample/weights.hpp>

// The weighted mean and variance of several numbers. For a single one, `weigh` has them already.
namespace pk::filter::detail {

template <int Count>
struct Moments {
  double weight;
  double mean[Count];
  /// The weighted sum of squared distances from the mean.
  double spread[Count];
};

/// The pairwise update of Chan, Golub and LeVeque, in which a large mean does not cancel.
template <int Count>
struct JoinMoments {
  using value_type = Moments<Count>;

  POLYKOS_FUNCTION value_type identity() const { return {}; }

  POLYKOS_FUNCTION void join(value_type& into, const value_type& other) const {
    if (other.weight == 0) return;
    if (into.weight == 0) {
      into = other;
      return;
    }
    const double share = other.weight / (into.weight + other.weight);
    for (int k = 0; k < Count; ++k) {
      const double distance = other.mean[k] - into.mean[k];
      into.mean[k] = std::fma(share, distance, into.mean[k]);
      into.spread[k] =
          std::fma(into.weight * share * distance, distance, into.spread[k] + other.spread[k]);
    }
    into.weight += other.weight;
  }
};

template <class Model>
struct AddMoments {
  static constexpr int count = component_count<QuantitiesOf<Model>>;
  Model model;
  Step step;
  View<const WeightSummary> history;
  View<const double> log_weights;
  View<const StateOf<Model>> particles;

  POLYKOS_FUNCTION void operator()(Index i, Moments<count>& moments) const {
    Moments<count> own{std::exp(log_weights(i) - history(step()).log_mean_weight), {}, {}};
    if (!(own.weight > 0)) return;
    const Components<count> values = components_of(quantities_of(model, particles(i)));
    for (int k = 0; k < count; ++k) own.mean[k] = values.at[k];
    JoinMoments<count>{}.join(moments, own);
  }
};

template <int Count>
struct StoreMoments {
  Step step;
  View<const Moments<Count>, 0> moments;
  View<Moments<Count>> history;

  POLYKOS_FUNCTION void operator()() const { history(step()) = moments(); }
};

}  // namespace pk::filter::detail
