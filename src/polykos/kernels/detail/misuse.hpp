#pragma once

#include <concepts>
#include <string>

#include <polykos/kernels/scalar.hpp>
#include <polykos/kernels/team_policy.hpp>

// Calls that are spelled as in Kokkos get one message instead of a list of candidates. These
// overloads need conversions, so any other is preferred, Kokkos's included. They have no bodies,
// because the conversions do not compile.
namespace pk {
namespace detail {

template <class T>
inline constexpr bool is_policy = std::same_as<T, TeamPolicy> || std::same_as<T, ReplicatedRange>;
template <int Rank>
inline constexpr bool is_policy<Range<Rank>> = true;

struct AnyArgument {
  AnyArgument() = default;
  template <class T>
  AnyArgument(const T& /*argument*/) {}
};

struct AnyPolicy {
  template <class T>
  AnyPolicy(const T& /*policy*/) requires(is_policy<T>) {}
};

struct NotAPolicy {
  template <class T>
  NotAPolicy(const T& /*policy*/) requires(!is_policy<T>) {
    static_assert(sizeof(T) == 0,
                  "a kernel runs over array.range(), pk::range(group, extents...) or a "
                  "pk::TeamPolicy; a count or a Kokkos policy does not say which devices to use");
  }
};

struct NotALabel {
  template <class T>
  NotALabel(const T& /*policy*/) requires(is_policy<T>) {
    static_assert(sizeof(T) == 0, "a kernel needs a label as its first argument");
  }
};

struct NotAReducer {
  template <class T>
  NotAReducer(const T& /*result*/) {
    static_assert(sizeof(T) == 0,
                  "parallel_reduce takes a reducer and returns the result: "
                  "pk::parallel_reduce(label, range, kernel, pk::Sum<double>{}).value(); your own "
                  "needs value_type, identity() and join(into, other)");
  }
};

}  // namespace detail

void parallel_for(const std::string&, detail::NotAPolicy, detail::AnyArgument);
void parallel_for(detail::NotALabel, detail::AnyArgument);
Scalar<double> parallel_reduce(const std::string&, detail::NotAPolicy, detail::AnyArgument,
                               detail::AnyArgument);
Scalar<double> parallel_reduce(const std::string&, detail::AnyPolicy, detail::AnyArgument,
                               detail::NotAReducer);
Scalar<double> parallel_reduce(detail::NotALabel, detail::AnyArgument, detail::AnyArgument);
Scalar<double> parallel_scan(const std::string&, detail::NotAPolicy, detail::AnyArgument,
                             detail::AnyArgument = {});

}  // namespace pk
