#pragma once

#include <cstddef>
#include <string>
#include <type_traits>
#include <typeinfo>

#include <polykos/field/detail/planned_launch.hpp>
#include <polykos/field/policies.hpp>

// Kokkos's `parallel_for`, on the default group. The packs have fixed sizes: they make these lose
// to Kokkos's own, in a program that uses both namespaces and names neither.
namespace pk {
namespace detail {

template <class AnyPlan, class Kernel>
void planned_for(const std::string& label, const AnyPlan& plan, const Kernel& kernel) {
  constexpr int rank = indices_of<decltype(plan.inner)>;
  if constexpr (AnyPlan::is_of_teams) {
    if constexpr (is_for_functor<Kernel, 0, const TeamMember&>()) {
      launch_planned(label, plan, kernel, 0, [&](const Launch& launch, const LeaguePlan& league) {
        launch.run([&] { return league.added_to(key_of<AnyPlan, Kernel>()); },
                   [&] { emit_for_teams(launch, league, kernel); });
      });
    }
  } else if constexpr (is_for_functor<Kernel, rank>()) {
    launch_planned(label, plan, kernel, 0, [&](const Launch& launch) {
      launch.run(key_of<AnyPlan, Kernel>,
                 [&] { emit_for<rank, AnyPlan::is_masked>(launch, kernel); });
    });
  }
}

}  // namespace detail

/// Queues the kernel over a Kokkos RangePolicy, MDRangePolicy or TeamPolicy, with its work tag, or
/// over what `policies.hpp` makes of one. The policy's execution space and tiles are ignored.
template <detail::ForeignPolicy Policy, class Functor, class... None>
void parallel_for(const std::string& label, const Policy& policy, const Functor& functor,
                  const None&... /*none*/) requires(sizeof...(None) == 0) {
  const auto plan = detail::plan_of(policy);
  detail::planned_for(label, plan, plan.kernel(functor));
}

template <class Functor, class... None>
void parallel_for(const std::string& label, std::size_t count, const Functor& functor,
                  const None&... /*none*/) requires(sizeof...(None) == 0) {
  pk::parallel_for(label, detail::plan_of(count), functor);
}

/// Without a label, the kernel is named after its type.
template <detail::AnyKindOfPolicy Policy, class... Functor>
void parallel_for(const Policy& policy,
                  const Functor&... functor) requires(sizeof...(Functor) == 1) {
  pk::parallel_for(detail::name_of_type(typeid(Functor))..., policy, functor...);
}

template <class... Functor>
void parallel_for(std::size_t count, const Functor&... functor) requires(sizeof...(Functor) == 1) {
  pk::parallel_for(detail::name_of_type(typeid(Functor))..., count, functor...);
}

/// Like `parallel_for`, but faster where many iterations add to a few elements, as in a histogram.
template <class Policy, class Functor>
void scatter_add(const std::string& label, const Policy& policy,
                 const Functor& functor) requires(detail::ForeignPolicy<Policy> ||
                                                  std::is_integral_v<Policy>) {
  const auto plan = detail::plan_of(policy);
  if (plan.placement != detail::Placement{}) return pk::parallel_for(label, plan, functor);
  scatter_add(label, plan.inner, plan.kernel(functor));
}

}  // namespace pk
