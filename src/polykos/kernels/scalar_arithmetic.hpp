#pragma once

#include <cmath>
#include <string>
#include <type_traits>

#include <polykos/kernels/scalar.hpp>

// Arithmetic on scalars, and between a scalar and a number. Each operation queues one tiny kernel
// and gives a new scalar; `single` does a longer formula in one.
namespace pk {
namespace detail {

template <class T>
inline constexpr bool is_scalar = false;
template <class T>
inline constexpr bool is_scalar<Scalar<T>> = true;

template <class A, class B>
concept ScalarOperands = (is_scalar<A> && (is_scalar<B> || std::is_arithmetic_v<B>)) ||
                         (std::is_arithmetic_v<A> && is_scalar<B>);

template <class T>
auto operand(const T& value) {
  if constexpr (is_scalar<T>) {
    return value.read();
  } else {
    return Constant<T>{value};
  }
}

template <class Source>
auto evaluate(const std::string& name, const Group& group, const Source& source) {
  using Result = decltype(source());
  Scalar<Result> result = unset_scalar<Result>(group, name);
  single(name, group, Store<Result, Source>{result.write(), source});
  return result;
}

template <template <class, class> class Formula, class A, class B>
auto evaluate_pair(const std::string& name, const A& a, const B& b) {
  const Formula<decltype(operand(a)), decltype(operand(b))> formula{operand(a), operand(b)};
  if constexpr (is_scalar<A>) {
    return evaluate(name, a.group(), formula);
  } else {
    return evaluate(name, b.group(), formula);
  }
}

template <class T>
struct SquareRoot {
  View<const T, 0> a;
  POLYKOS_FUNCTION T operator()() const { return std::sqrt(a()); }
};

template <class T>
struct Magnitude {
  View<const T, 0> a;
  POLYKOS_FUNCTION T operator()() const { return a() <= 0 ? T{} - a() : a(); }
};

}  // namespace detail

// NOLINTBEGIN(bugprone-macro-parentheses)
/// Defines `+ - * / < <= > >=` between two scalars, or a scalar and a number. Each queues a kernel
/// and gives a new Scalar; the host does not wait.
#define POLYKOS_SCALAR_OPERATOR(Name, symbol)                            \
  namespace detail {                                                     \
  template <class A, class B>                                            \
  struct Name {                                                          \
    A a;                                                                 \
    B b;                                                                 \
    POLYKOS_FUNCTION auto operator()() const {                           \
      using Common = std::common_type_t<decltype(a()), decltype(b())>;   \
      return static_cast<Common>(a()) symbol static_cast<Common>(b());   \
    }                                                                    \
  };                                                                     \
  }                                                                      \
  template <class A, class B>                                            \
  requires detail::ScalarOperands<A, B>                                  \
  auto operator symbol(const A& a, const B& b) {                         \
    return detail::evaluate_pair<detail::Name>("scalar " #symbol, a, b); \
  }
// NOLINTEND(bugprone-macro-parentheses)

POLYKOS_SCALAR_OPERATOR(Plus, +)
POLYKOS_SCALAR_OPERATOR(Minus, -)
POLYKOS_SCALAR_OPERATOR(Times, *)
POLYKOS_SCALAR_OPERATOR(Over, /)
POLYKOS_SCALAR_OPERATOR(Below, <)
POLYKOS_SCALAR_OPERATOR(AtMost, <=)
POLYKOS_SCALAR_OPERATOR(Above, >)
POLYKOS_SCALAR_OPERATOR(AtLeast, >=)
#undef POLYKOS_SCALAR_OPERATOR

/// Queues the negation, and gives a new Scalar.
template <class T>
Scalar<T> operator-(const Scalar<T>& a) {
  return static_cast<T>(-1) * a;
}

/// Queues the square root, and gives a new Scalar.
template <std::floating_point T>
Scalar<T> sqrt(const Scalar<T>& a) {
  return detail::evaluate("scalar sqrt", a.group(), detail::SquareRoot<T>{a.read()});
}

/// Queues the magnitude, and gives a new Scalar.
template <class T>
Scalar<T> abs(const Scalar<T>& a) {
  return detail::evaluate("scalar abs", a.group(), detail::Magnitude<T>{a.read()});
}

}  // namespace pk
