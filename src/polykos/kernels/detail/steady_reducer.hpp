#pragma once

#include <type_traits>

#include <polykos/kernels/detail/functor_reducer.hpp>

// The split decides which kernel joins two tiles, and which finishes the result. A user's code
// could have its products fused differently in each, so all of them call one compiled copy.
namespace pk::detail {

/// Whether its join has no product to fuse.
template <class Reducer>
inline constexpr bool joins_exactly = false;
template <class T>
inline constexpr bool joins_exactly<Sum<T>> = std::is_arithmetic_v<T>;
template <class T>
inline constexpr bool joins_exactly<Max<T>> = true;
template <class T>
inline constexpr bool joins_exactly<Min<T>> = true;
template <class T, bool Largest>
inline constexpr bool joins_exactly<ArgExtreme<T, Largest>> = true;

// These take copies, since a reference would move all of a kernel's arguments to slow memory.
// NOLINTBEGIN(performance-unnecessary-value-param)
template <class Reducer, class T>
POLYKOS_OUTLINED_FUNCTION T joined_apart(Reducer reducer, T into, T other) {
  reducer.join(into, other);
  return into;
}

template <class Reducer, class T>
POLYKOS_OUTLINED_FUNCTION T finished_apart(Reducer reducer, T value) {
  reducer.final(value);
  return value;
}
// NOLINTEND(performance-unnecessary-value-param)

template <class Reducer>
struct SteadyReducer {
  using value_type = typename Reducer::value_type;
  const Reducer& reducer;

  POLYKOS_FUNCTION value_type identity() const { return reducer.identity(); }
  POLYKOS_FUNCTION void join(value_type& into, const value_type& other) const {
    if constexpr (joins_exactly<Reducer> || !POLYKOS_ON_GPU) {
      reducer.join(into, other);
    } else {
      into = joined_apart(reducer, into, other);
    }
  }
};

/// The result, after the reducer's `final` if it has one.
template <class Reducer, class T>
POLYKOS_FUNCTION T finished([[maybe_unused]] const Reducer& reducer, const T& value) {
  if constexpr (CanFinish<Reducer, T&>) {
    return finished_apart(reducer, value);
  } else {
    return value;
  }
}

}  // namespace pk::detail
