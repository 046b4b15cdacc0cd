#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <type_traits>
#include <typeinfo>
#include <utility>
#include <vector>

#include <polykos/field/detail/planned_launch.hpp>
#include <polykos/field/detail/targets.hpp>
#include <polykos/field/policies.hpp>
#include <polykos/kernels/array_reduce.hpp>

// Kokkos's `parallel_reduce`, on the default group. The overloads are shaped so that they lose to
// Kokkos's own, in a program that uses both namespaces and names neither.
namespace pk {
namespace detail {

template <class AnyPlan, class Kernel>
using SignatureFor =
    std::conditional_t<AnyPlan::is_of_teams, ReduceSignature<Kernel, 0, const TeamMember&>,
                       ReduceSignature<Kernel, indices_of<decltype(AnyPlan::inner)>>>;

template <class Inner, class Tag, bool IsMasked, class Order, class Kernel, class Joint>
void reduce(const std::string& label, const Plan<Inner, Tag, IsMasked, Order>& plan,
            const Kernel& kernel, const Joint& joint, const Results& results) {
  static_assert(!IsMasked,
                "a reduction cannot run under pk::everywhere or pk::wrapping; reduce over a face "
                "with pk::on_row(row, policy)");
  launch_planned(label, plan, kernel, sizeof(typename Joint::value_type),
                 [&](const Launch& launch, const auto&... league) {
                   if constexpr (sizeof...(league) > 0) {
                     reduce_on(launch, league..., kernel, joint, results);
                   } else {
                     reduce_on<indices_of<Inner>>(launch, kernel, joint, results);
                   }
                 });
}

template <class AnyPlan, class Kernel, std::size_t... Position, class... Reducer, class... Target>
void reduce_and_deliver(const std::string& label, const AnyPlan& plan, const Kernel& kernel,
                        const JointReducer<std::index_sequence<Position...>, Reducer...>& joint,
                        Target&... targets) {
  if constexpr (SignatureFor<AnyPlan, Kernel>::template fits<typename Reducer::value_type...>()) {
    const std::shared_ptr<ReplicatedState> stored[] = {
        storage_for<typename Reducer::value_type>(targets, plan.group(), label)...};
    const Results results(std::vector{stored[Position].get()...});
    reduce(label, plan, kernel, joint, results);
    results.close(results.may_stay_on_first());
    (deliver<typename Reducer::value_type>(*stored[Position], targets), ...);
  }
}

template <std::size_t... Position, class... Reducer>
JointReducer<std::index_sequence<Position...>, Reducer...> joined(
    std::index_sequence<Position...> /*positions*/, const Reducer&... reducers) {
  return {{Slot<Position, Reducer>{reducers}...}};
}

template <class AnyPlan, class Kernel, class... Rest>
void reduce_to_table(const std::string& label, const AnyPlan& plan, const Kernel& kernel,
                     const Rest&... rest) {
  if (plan.placement != Placement{}) {
    throw UsageError("kernel '" + label + "' reduces to an array, so it takes a plain policy");
  }
  parallel_reduce(label, plan.inner, kernel, rest...);
}

/// For a functor with `value_type = T[]` and a `value_count`.
template <class AnyPlan, class Kernel, class Target>
void reduce_to_host_array(const std::string& label, const AnyPlan& plan, const Kernel& kernel,
                          Target& target) {
  const auto& functor = Unwrapped<Kernel>::of(kernel);
  using T = std::remove_extent_t<typename Unwrapped<Kernel>::Type::value_type>;
  const Replicated<T> sums(plan.group(), label, static_cast<Index>(functor.value_count));
  reduce_to_table(label, plan, kernel, sums);
  if constexpr (Copyable<std::remove_const_t<Target>>) {
    Kokkos::deep_copy(target, create_mirror_view_and_copy(Kokkos::HostSpace{}, sums));
  } else {
    state_of(sums).download(target);
  }
}

template <class Policy, class Functor, class... Target>
auto planned_reduce(const std::string& label, const Policy& policy, const Functor& functor,
                    Target&... targets) {
  const auto plan = plan_of(policy);
  const auto& kernel = plan.kernel(functor);
  using Kernel = std::remove_cvref_t<decltype(kernel)>;
  constexpr auto positions = std::index_sequence_for<Target...>{};
  if constexpr ((IsReducer<std::remove_const_t<Target>> && ...)) {
    return reduce_as_kokkos_does<SignatureFor<std::remove_const_t<decltype(plan)>, Kernel>>(
        label, plan, kernel, targets...);
  } else if constexpr ((OwnResult<Target> && ...)) {
    reduce_to_table(label, plan, kernel, targets...);
  } else if constexpr ((is_array_target<std::remove_const_t<Target>>() || ...)) {
    reduce_to_host_array(label, plan, kernel, targets...);
  } else if constexpr (sizeof...(Target) == 1) {
    reduce_and_deliver(label, plan, kernel,
                       joined(positions, reducer_for(kernel, reducer_of(targets))...), targets...);
  } else {
    reduce_and_deliver(label, plan, kernel, joined(positions, reducer_of(targets)...), targets...);
  }
}

template <class Policy, class... Target>
concept PlannedReduction = ForeignPolicy<Policy> ||
    (AnyKindOfPolicy<Policy> && !(OwnResult<Target> && ...));

/// Kokkos takes a temporary by const reference, which `&&` would beat.
template <class... Target>
concept OneConstant = sizeof...(Target) == 1 &&
                      ((!std::is_reference_v<Target> ||
                        std::is_const_v<std::remove_reference_t<Target>>)&&...);

}  // namespace detail

/// Reduces over any policy into host variables, Kokkos's reducers or Views, and waits for them. A
/// field of rank 0 gets its result with no wait, and Polykos's own reducers give Scalars. With one
/// variable, the functor's own `init`, `join` and `final` take part. The kernel may also write
/// fields and add to atomic ones. The order of joins does not depend on the devices.
template <class Policy, class Functor, class... Target>
auto parallel_reduce(const std::string& label, const Policy& policy, const Functor& functor,
                     Target&&... targets) requires(detail::PlannedReduction<Policy, Target...> &&
                                                   !detail::OneConstant<Target...>) {
  return detail::planned_reduce(label, policy, functor, targets...);
}

template <class Policy, class Functor, class... Target>
auto parallel_reduce(
    const std::string& label, const Policy& policy, const Functor& functor,
    const Target&... targets) requires(detail::PlannedReduction<Policy, Target...> &&
                                       sizeof...(Target) == 1) {
  return detail::planned_reduce(label, policy, functor, targets...);
}

template <class Functor, class... Target>
auto parallel_reduce(const std::string& label, const std::size_t& count, const Functor& functor,
                     Target&&... targets) requires(!detail::OneConstant<Target...>) {
  return detail::planned_reduce(label, count, functor, targets...);
}

template <class Functor, class... Target>
auto parallel_reduce(const std::string& label, const std::size_t& count, const Functor& functor,
                     const Target&... targets) requires(sizeof...(Target) == 1) {
  return detail::planned_reduce(label, count, functor, targets...);
}

// Without a label, the kernel is named after its type.
template <detail::AnyKindOfPolicy Policy, class Functor, class... Target>
auto parallel_reduce(const Policy& policy, const Functor& functor,
                     Target&&... targets) requires(!detail::OneConstant<Target...>) {
  return detail::planned_reduce(detail::name_of_type(typeid(Functor)), policy, functor, targets...);
}

template <detail::AnyKindOfPolicy Policy, class Functor, class... Target>
auto parallel_reduce(const Policy& policy, const Functor& functor,
                     const Target&... targets) requires(sizeof...(Target) == 1) {
  return detail::planned_reduce(detail::name_of_type(typeid(Functor)), policy, functor, targets...);
}

template <class Functor, class... Target>
auto parallel_reduce(const std::size_t& count, const Functor& functor,
                     Target&&... targets) requires(!detail::OneConstant<Target...>) {
  return detail::planned_reduce(detail::name_of_type(typeid(Functor)), count, functor, targets...);
}

template <class Functor, class... Target>
auto parallel_reduce(const std::size_t& count, const Functor& functor,
                     const Target&... targets) requires(sizeof...(Target) == 1) {
  return detail::planned_reduce(detail::name_of_type(typeid(Functor)), count, functor, targets...);
}

}  // namespace pk
