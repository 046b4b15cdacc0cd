#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>
#include <utility>

#include <polykos/support/index.hpp>

// A functor that does not fit its call gets one message. The callers do nothing more with it.
namespace pk::detail {

template <class Functor, int Indices, class... Rest>
constexpr bool takes() {
  if constexpr (Indices == 0) {
    return std::is_invocable_v<const Functor&, Rest...>;
  } else {
    return takes<Functor, Indices - 1, Index, Rest...>();
  }
}

/// Fits a parameter that takes a copy of a T, and no other: not the index of another overload.
template <class T>
struct CopyOf {
  template <std::same_as<T> Same>
  operator Same() const;
};

template <class Functor>
constexpr bool is_copyable_functor() {
  static_assert(std::is_copy_constructible_v<Functor>,
                "a kernel is copied to each device, so it cannot hold a pk::Scalar or anything "
                "else that cannot be copied; hold the scalar's read() instead");
  return std::is_copy_constructible_v<Functor>;
}

template <class Functor, int Indices, class... Member>
constexpr bool is_for_functor() {
  constexpr bool fits = takes<Functor, Indices, Member...>();
  static_assert(fits,
                "the kernel must take one index for each dimension of the range, or a const "
                "member_type& for a team policy, and be const; pk::tagged<Tag> passes a tag");
  return fits && is_copyable_functor<Functor>();
}

/// `Leading` is empty, or the team member.
template <class Functor, int Indices, class... Leading>
struct ReduceSignature {
  template <class... Value>
  static constexpr bool fits() {
    if constexpr (!takes<Functor, Indices, Leading..., Value&...>()) {
      static_assert(sizeof(Functor) == 0,
                    "a reduction's kernel must take its indices or its team, then a reference to "
                    "each reducer's value_type, and be const");
      return false;
    } else {
      constexpr bool loses = loses_any<Value...>(std::index_sequence_for<Value...>{});
      static_assert(!loses,
                    "a reduction's kernel must take each running value by reference, as in "
                    "`double& sum`; what it adds to a copy is lost");
      return !loses && is_copyable_functor<Functor>();
    }
  }

 private:
  template <std::size_t Chosen, class... Value, std::size_t... Position>
  static constexpr bool loses_one(std::index_sequence<Position...> /*positions*/) {
    return takes<Functor, Indices, Leading...,
                 std::conditional_t<Position == Chosen, CopyOf<Value>, Value&>...>();
  }

  template <class... Value, std::size_t... Position>
  static constexpr bool loses_any(std::index_sequence<Position...> positions) {
    return (loses_one<Position, Value...>(positions) || ...);
  }
};

template <class Functor, class Value>
constexpr bool is_scan_functor() {
  constexpr bool fits =
      takes<Functor, 1, Value&, bool>() && !takes<Functor, 1, CopyOf<Value>, bool>();
  static_assert(fits, "a scan's kernel must take (Index i, value_type& partial, bool is_final)");
  return fits && is_copyable_functor<Functor>();
}

template <class T>
concept IsReducer = requires(const T& reducer, typename T::value_type& value) {
  value = reducer.identity();
  reducer.join(value, value);
};

}  // namespace pk::detail
