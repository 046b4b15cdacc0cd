#pragma once

#include <cstdint>
#include <limits>

#include <polykos/support/index.hpp>

// A reducer has `value_type`, `identity()` and `join(value_type& into, const value_type& other)`.
// A user's own is a struct with those three. `join` must be associative and commutative up to
// rounding, and joining the identity must change nothing.
namespace pk {

/// The larger value. Unlike `fmax`, it keeps a NaN, so that a failed computation shows.
template <class T>
POLYKOS_FUNCTION constexpr T max(T a, T b) {
  return b > a || b != b ? b : a;  // NOLINT(misc-redundant-expression)
}

/// The smaller value, or NaN if either is.
template <class T>
POLYKOS_FUNCTION constexpr T min(T a, T b) {
  return b < a || b != b ? b : a;  // NOLINT(misc-redundant-expression)
}

namespace detail {

template <class T>
struct Extremes {
  using Limits = std::numeric_limits<T>;
  static constexpr T highest = Limits::has_infinity ? Limits::infinity() : Limits::max();
  static constexpr T lowest = Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
};

}  // namespace detail

/// A reducer that adds. A functor's own `init`, `join` and `final` take its place, as in Kokkos.
template <class T>
struct Sum {
  using value_type = T;  ///< Of the running value and the result.
  /// Zero.
  POLYKOS_FUNCTION T identity() const { return T{}; }
  /// Adds `other` to `into`.
  POLYKOS_FUNCTION void join(T& into, const T& other) const { into += other; }
};

/// A reducer that finds the largest value, or NaN if there is one.
template <class T>
struct Max {
  using value_type = T;  ///< Of the running value and the result.
  /// Minus infinity, or the lowest value of a type that has none.
  POLYKOS_FUNCTION T identity() const { return detail::Extremes<T>::lowest; }
  /// Leaves the largest of the two in `into`.
  POLYKOS_FUNCTION void join(T& into, const T& other) const { into = pk::max(into, other); }
};

/// A reducer that finds the smallest value, or NaN if there is one.
template <class T>
struct Min {
  using value_type = T;  ///< Of the running value and the result.
  /// Infinity, or the highest value of a type that has none.
  POLYKOS_FUNCTION T identity() const { return detail::Extremes<T>::highest; }
  /// Leaves the smallest of the two in `into`.
  POLYKOS_FUNCTION void join(T& into, const T& other) const { into = pk::min(into, other); }
};

/// A value and where it is. The members are named as in Kokkos's MaxLoc, so that kernels port.
template <class T>
struct Located {
  T val;      ///< The value.
  Index loc;  ///< -1 if there was no value.
};

namespace detail {

template <class T, bool Largest>
struct ArgExtreme {
  using value_type = Located<T>;

  POLYKOS_FUNCTION value_type identity() const {
    return {Largest ? T{Extremes<T>::lowest} : T{Extremes<T>::highest}, -1};
  }

  POLYKOS_FUNCTION void join(value_type& into, const value_type& other) const {
    const bool is_earlier =
        static_cast<std::uint64_t>(other.loc) < static_cast<std::uint64_t>(into.loc);
    if (beats(other.val, into.val) || (is_earlier && !beats(into.val, other.val))) into = other;
  }

  POLYKOS_FUNCTION static bool beats(T a, T b) {
    return (Largest ? a > b : a < b) || (a != a && b == b);  // NOLINT(misc-redundant-expression)
  }
};

}  // namespace detail

/// The largest value and its index. Of equal values, the lowest index wins.
template <class T>
using ArgMax = detail::ArgExtreme<T, true>;

/// The smallest value and its index. Of equal values, the lowest index wins.
template <class T>
using ArgMin = detail::ArgExtreme<T, false>;

}  // namespace pk
