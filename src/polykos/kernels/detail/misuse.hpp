#pragma once

#include <string>

#include <polykos/kernels/scalar.hpp>

// A call whose second argument is no policy gets one message instead of a list of candidates. These
// overloads need conversions, so any other is preferred, Kokkos's included. They have no bodies,
// because the conversions do not compile.
namespace pk {
namespace detail {

struct AnyArgument {
  AnyArgument() = default;
  template <class T>
  AnyArgument(const T& /*argument*/) {}
};

struct NotAPolicy {
  template <class T>
  NotAPolicy(const T& /*policy*/) {
    static_assert(sizeof(T) == 0,
                  "a kernel runs over a count, a Kokkos policy, array.range() or a pk::TeamPolicy");
  }
};

}  // namespace detail

void parallel_for(const std::string&, detail::NotAPolicy, detail::AnyArgument);
Scalar<double> parallel_reduce(const std::string&, detail::NotAPolicy, detail::AnyArgument,
                               detail::AnyArgument);
Scalar<double> parallel_scan(const std::string&, detail::NotAPolicy, detail::AnyArgument,
                             detail::AnyArgument = {});

}  // namespace pk
