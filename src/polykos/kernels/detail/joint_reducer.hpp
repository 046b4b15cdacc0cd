#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <polykos/kernels/detail/functor.hpp>
#include <polykos/kernels/detail/results.hpp>
#include <polykos/kernels/detail/steady_reducer.hpp>

namespace pk::detail {

template <std::size_t Position, class T>
struct Slot {
  T item;
};

template <std::size_t Position, class T>
POLYKOS_FUNCTION T& slot(Slot<Position, T>& holder) {
  return holder.item;
}

template <std::size_t Position, class T>
POLYKOS_FUNCTION const T& slot(const Slot<Position, T>& holder) {
  return holder.item;
}

/// A tuple that is trivially copyable and works in kernels.
template <class Positions, class... T>
struct Pack;

template <std::size_t... Position, class... T>
struct Pack<std::index_sequence<Position...>, T...> : Slot<Position, T>... {};

template <class Reducer>
inline constexpr bool has_no_state = std::is_empty_v<Reducer>;

/// Whether its type and the functor say all about it.
template <class Reducer>
inline constexpr bool is_known_by_type = has_no_state<Reducer> || HoldsFunctor<Reducer>;

/// Several reducers as one.
template <class Positions, class... Reducer>
struct JointReducer;

template <std::size_t... Position, class... Reducer>
struct JointReducer<std::index_sequence<Position...>, Reducer...> {
  using Positions = std::index_sequence<Position...>;
  using value_type = Pack<Positions, typename Reducer::value_type...>;
  struct Outlets {
    Outlet each[sizeof...(Reducer)];
  };
  static constexpr bool holds_functor = (HoldsFunctor<Reducer> || ...);
  static constexpr bool is_stateless = (is_known_by_type<Reducer> && ...);

  Pack<Positions, Reducer...> reducers;

  POLYKOS_FUNCTION value_type identity() const {
    return {Slot<Position, typename Reducer::value_type>{slot<Position>(reducers).identity()}...};
  }

  POLYKOS_FUNCTION void join(value_type& into, const value_type& other) const {
    (slot<Position>(reducers).join(slot<Position>(into), slot<Position>(other)), ...);
  }

  POLYKOS_FUNCTION void join_each(const value_type& other,
                                  typename Reducer::value_type&... into) const {
    (slot<Position>(reducers).join(into, slot<Position>(other)), ...);
  }

  template <class Functor, class Member>
  POLYKOS_FUNCTION static void call(const Functor& functor, const Member& member,
                                    value_type& values) {
    functor(member, slot<Position>(values)...);
  }

  /// Gives the functor each running value as an argument of its own.
  template <class Walk, class Team, class Functor>
  POLYKOS_FUNCTION static void accumulate(const Walk& walk, const Team& team, int tile,
                                          const Functor& functor, value_type& values) {
    walk.template run<ComputeBound<Functor> ? 1 : 8>(team, tile, functor,
                                                     slot<Position>(values)...);
  }

  POLYKOS_FUNCTION void put(const Outlets& outlets, const value_type& values) const {
    (outlets.each[Position].put(finished(slot<Position>(reducers), slot<Position>(values))), ...);
  }
};

template <class Positions, class... Reducer>
inline constexpr bool joins_exactly<JointReducer<Positions, Reducer...>> =
    (joins_exactly<Reducer> && ...);

}  // namespace pk::detail
