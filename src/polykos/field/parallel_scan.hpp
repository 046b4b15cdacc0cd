#pragma once

#include <cstddef>
#include <string>
#include <type_traits>
#include <typeinfo>

#include <polykos/field/detail/targets.hpp>
#include <polykos/field/policies.hpp>
#include <polykos/kernels/parallel_scan.hpp>

// Kokkos's `parallel_scan`, on the default group. The packs make these lose to Kokkos's own, in a
// program that uses both namespaces and names neither.
namespace pk {
namespace detail {

/// The first of these types that the kernel takes as its running value.
template <class Kernel, class First, class... Rest>
auto scanned_value() {
  if constexpr (NamesValueType<Kernel>) {
    return DefaultReducer<Kernel>{};
  } else if constexpr (takes<Kernel, 1, First&, bool>()) {
    return Sum<First>{};
  } else if constexpr (sizeof...(Rest) > 0) {
    return scanned_value<Kernel, Rest...>();
  } else {
    static_assert(sizeof(Kernel) == 0,
                  "a scan's kernel must take (index, value& partial, bool is_final); if the value "
                  "is not a number, also pass a variable for the total");
    return Sum<First>{};
  }
}

template <class Policy, class Functor, class... Total>
auto planned_scan(const std::string& label, const Policy& policy, const Functor& functor,
                  Total&... total) {
  const auto plan = plan_of(policy);
  static_assert(indices_of<decltype(plan.inner)> == 1 && !decltype(plan)::is_masked,
                "a scan runs over a count or a RangePolicy");
  const auto& kernel = plan.kernel(functor);
  using Kernel = std::remove_cvref_t<decltype(kernel)>;
  const auto run = [&]<class Reducer>(const Reducer& reducer) {
    static_assert(is_scan_functor<Kernel, typename Reducer::value_type>());
    return scan(label, plan.inner, kernel, reducer_for(kernel, reducer), plan.placement);
  };
  if constexpr (sizeof...(Total) == 0) {
    run(scanned_value<Kernel, double, float, int, long, long long, unsigned, unsigned long,
                      unsigned long long>());
  } else if constexpr ((OwnResult<Total> && ...)) {
    return run(total...);
  } else if constexpr ((Copyable<std::remove_const_t<Total>> && ...)) {
    (Kokkos::deep_copy(total, run(reducer_of(total)).value()), ...);
  } else {
    ((total = run(reducer_of(total)).value()), ...);
  }
}

}  // namespace detail

/// A prefix scan. The last argument, if there is one, gets the total: a variable, or a View or a
/// field of rank 0. With one of Polykos's reducers there instead, the total is returned.
template <detail::AnyKindOfPolicy Policy, class Functor, class... Total>
auto parallel_scan(const std::string& label, const Policy& policy, const Functor& functor,
                   Total&&... total) requires(sizeof...(Total) <= 1 &&
                                              (detail::ForeignPolicy<Policy> ||
                                               !(detail::OwnResult<Total> && ...))) {
  return detail::planned_scan(label, policy, functor, total...);
}

template <class Functor, class... Total>
auto parallel_scan(const std::string& label, std::size_t count, const Functor& functor,
                   Total&&... total) requires(sizeof...(Total) <= 1) {
  return detail::planned_scan(label, count, functor, total...);
}

// Without a label, the kernel is named after its type.
template <detail::AnyKindOfPolicy Policy, class Functor, class... Total>
auto parallel_scan(const Policy& policy, const Functor& functor,
                   Total&&... total) requires(sizeof...(Total) <= 1) {
  return detail::planned_scan(detail::name_of_type(typeid(Functor)), policy, functor, total...);
}

template <class Functor, class... Total>
auto parallel_scan(std::size_t count, const Functor& functor,
                   Total&&... total) requires(sizeof...(Total) <= 1) {
  return detail::planned_scan(detail::name_of_type(typeid(Functor)), count, functor, total...);
}

}  // namespace pk
