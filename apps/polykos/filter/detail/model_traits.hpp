#pragma once

#include <cmath>
#include <concepts>
#include <cstring>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include <polykos/kernels/random.hpp>

// What the filter finds out about a model, whose forms models.hpp lists.
namespace pk::filter::detail {

/// Initialises a double, and no other number.
struct OnlyDouble {
  template <std::same_as<double> T>
  operator T() const;
};

template <class T, std::size_t... Position>
constexpr bool takes_doubles(std::index_sequence<Position...> /*positions*/) {
  return requires { T{(static_cast<void>(Position), OnlyDouble{})...}; };
}

template <class T>
inline constexpr int component_count = int{sizeof(T)} / int{sizeof(double)};

/// Whether it is a double, or a struct that holds nothing but doubles and arrays of them.
template <class T>
inline constexpr bool is_made_of_doubles =
    std::is_same_v<T, double> || (std::is_aggregate_v<T> && sizeof(T) % sizeof(double) == 0 &&
                                  takes_doubles<T>(std::make_index_sequence<component_count<T>>{}));

template <int Count>
struct Components {
  double at[Count];
};

template <class T>
POLYKOS_FUNCTION Components<component_count<T>> components_of(const T& value) {
  Components<component_count<T>> components{};
  memcpy(&components, &value, sizeof(components));
  return components;
}

template <class T>
std::vector<double> flattened(std::span<const T> values) {
  std::vector<double> numbers;
  numbers.reserve(values.size() * component_count<T>);
  for (const T& value : values) {
    for (const double number : components_of(value).at) numbers.push_back(number);
  }
  return numbers;
}

template <class Observation>
POLYKOS_FUNCTION bool is_missing(const Observation& y) {
  if constexpr (std::is_same_v<Observation, double>) {
    return std::isnan(y);
  } else {
    bool are_all_nan = true;
    for (const double number : components_of(y).at) are_all_nan &= std::isnan(number);
    return are_all_nan;
  }
}

template <class T>
using NumberAsDouble = std::conditional_t<std::is_arithmetic_v<T>, double, T>;

template <class Model>
using StateOf = NumberAsDouble<
    std::decay_t<decltype(std::declval<const Model&>().initial(std::declval<Random&>()))>>;

template <class Model>
struct ObservationType {
  using type = double;
};

template <class Model>
requires requires { typename Model::Observation; }
struct ObservationType<Model> {
  using type = typename Model::Observation;
};

template <class Model>
using ObservationOf = typename ObservationType<Model>::type;

template <class Model>
concept HasQuantities = requires(const Model& model, const StateOf<Model>& x) {
  model.quantities(x);
};

// A function that can do without the time does not get it: its next parameter may be another one,
// with a default.
template <class Model>
concept MovesWithoutTime = requires(const Model& model, StateOf<Model>& x, Random& random) {
  model.move(x, random);
};

template <class Model>
concept WeighsWithoutTime = requires(const Model& model, const ObservationOf<Model>& y,
                                     StateOf<Model>& x) {
  model.log_density(y, x);
};

template <class Model>
POLYKOS_FUNCTION auto quantities_of([[maybe_unused]] const Model& model, const StateOf<Model>& x) {
  if constexpr (HasQuantities<Model>) {
    return NumberAsDouble<std::decay_t<decltype(model.quantities(x))>>(model.quantities(x));
  } else if constexpr (is_made_of_doubles<StateOf<Model>>) {
    return x;
  } else {
    return 0.0;
  }
}

template <class Model>
using QuantitiesOf =
    decltype(quantities_of(std::declval<const Model&>(), std::declval<const StateOf<Model>&>()));

template <class Model>
constexpr bool is_valid_model() {
  constexpr int most_quantities = 32;
  static_assert(is_made_of_doubles<ObservationOf<Model>>,
                "a model's Observation must be a double, or a struct of doubles alone");
  static_assert(HasQuantities<Model> ? is_made_of_doubles<QuantitiesOf<Model>>
                                     : is_made_of_doubles<StateOf<Model>>,
                "this state is not doubles alone, so give the model a function quantities(state) "
                "that returns what to estimate, as a double or a struct of doubles");
  static_assert(component_count<QuantitiesOf<Model>> <= most_quantities,
                "the filter estimates at most 32 numbers, so give the model a function "
                "quantities(state) that returns fewer");
  return true;
}

}  // namespace pk::filter::detail
