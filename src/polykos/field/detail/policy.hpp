#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <type_traits>

#include <polykos/field/detail/policy_text.hpp>
#include <polykos/kernels/detail/functor_reducer.hpp>
#include <polykos/kernels/detail/launch.hpp>
#include <polykos/kernels/members.hpp>
#include <polykos/kernels/team_policy.hpp>
#include <polykos/runtime/default_group.hpp>

// Turns any policy into the Range or TeamPolicy that the launches take. Kokkos has no supported way
// to read an MDRangePolicy's bounds or to tell an AUTO team, so this file uses its internals.
namespace pk::detail {

POLYKOS_BEGIN_ANY_INDEX_TYPE
/// Calls a kernel with one index, which counts the cells of a box.
template <int Rank, class Functor>
struct Flattened {
  static constexpr bool is_compute_bound = ComputeBound<Functor>;
  Functor functor;
  Index strides[Rank];
  Index first;

  template <class... Rest>
  POLYKOS_FUNCTION void operator()(Index i, Index j, Rest&... rest) const
      requires(Rank == 2 && std::is_invocable_v<const Functor&, Index, Rest&...>) {
    functor(i * strides[0] + j * strides[1] - first, rest...);
  }
  template <class... Rest>
  POLYKOS_FUNCTION void operator()(Index i, Index j, Index k, Rest&... rest) const
      requires(Rank == 3 && std::is_invocable_v<const Functor&, Index, Rest&...>) {
    functor(i * strides[0] + j * strides[1] + k * strides[2] - first, rest...);
  }
};
POLYKOS_END_ANY_INDEX_TYPE

template <int Rank, class Functor>
struct Unwrapped<Flattened<Rank, Functor>> : Unwrapped<Functor> {
  POLYKOS_FUNCTION static const auto& of(const Flattened<Rank, Functor>& wrapped) {
    return Unwrapped<Functor>::of(wrapped.functor);
  }
};

/// A Range or a TeamPolicy, with all else that a launch was asked for. `Order` is void, or the
/// order in which a flattened range counts.
template <class Inner, class Tag = void, bool IsMasked = false, class Order = void>
struct Plan {
  static constexpr bool is_masked = IsMasked;
  static constexpr bool is_of_teams = std::is_same_v<Inner, TeamPolicy>;
  using Masked = Plan<Inner, Tag, true, Order>;
  template <class Layout>
  using Counted = Plan<Inner, Tag, IsMasked, Layout>;

  Inner inner;
  Placement placement{};

  const Group& group() const { return inner.group(); }

  /// What `inner` is to call.
  template <class Functor>
  decltype(auto) kernel(const Functor& functor) const {
    if constexpr (!std::is_void_v<Order>) {
      return flatten(Plan<Inner, Tag>{inner}.kernel(functor), inner);
    } else if constexpr (std::is_void_v<Tag>) {
      return functor;
    } else if constexpr (ListsViews<Functor>) {
      return retagged<Tag>(functor);
    } else {
      return tagged<Tag>(functor);
    }
  }

 private:
  template <class WorkTag, class Functor, int Views>
  static auto retagged(const WithOnly<Functor, Views>& listed) {
    WithOnly<Tagged<WorkTag, Functor>, Views> wrapped{{listed.functor}, {}};
    std::ranges::copy(listed.listed_specs, wrapped.listed_specs);
    return wrapped;
  }

  template <class Functor, int Rank>
  static Flattened<Rank, Functor> flatten(const Functor& functor, const Range<Rank>& range) {
    static_assert(Rank == 2 || Rank == 3, "pk::flattened takes a policy of rank 2 or 3");
    Flattened<Rank, Functor> flat{functor, {}, 0};
    Index stride = 1;
    for (int axis = 0; axis < Rank; ++axis) {
      const int dimension = LayoutTraits<Order>::is_left ? axis : Rank - 1 - axis;
      flat.strides[dimension] = stride;
      flat.first += stride * range.begin(dimension);
      stride *= range.end(dimension) - range.begin(dimension);
    }
    return flat;
  }
};

template <int Rank>
Range<Rank> range_on_default_group(Box box) {
  box.rank = Rank;
  box.split = -1;
  box.is_left = Rank > 1 && std::is_same_v<ExecutionSpace::array_layout, LayoutLeft>;
  return Internals::make<Range<Rank>>(default_group(), box);
}

template <class Inner, class Tag, bool IsMasked, class Order>
auto plan_of(const Plan<Inner, Tag, IsMasked, Order>& plan) {
  return plan;
}

template <int Rank>
Plan<Range<Rank>> plan_of(const Range<Rank>& range) {
  return {range};
}

inline Plan<TeamPolicy> plan_of(const TeamPolicy& policy) { return {policy}; }

template <class... Traits>
auto plan_of(const Kokkos::RangePolicy<Traits...>& policy) {
  Box box;
  box.along[0] =
      checked_indices(static_cast<Index>(policy.begin()), static_cast<Index>(policy.end()));
  return Plan<Range<1>, typename Kokkos::RangePolicy<Traits...>::work_tag>{
      range_on_default_group<1>(box)};
}

template <std::integral Count>
Plan<Range<1>> plan_of(Count count) {
  Box box;
  box.along[0] = checked_indices(0, static_cast<Index>(count));
  return {range_on_default_group<1>(box)};
}

template <class... Traits>
auto plan_of(const Kokkos::MDRangePolicy<Traits...>& policy) {
  using Policy = Kokkos::MDRangePolicy<Traits...>;
  constexpr int rank = Policy::rank;
  Box box;
  for (int dimension = 0; dimension < rank; ++dimension) {
    box.along[dimension] = checked_indices(policy.m_lower[dimension], policy.m_upper[dimension]);
  }
  return Plan<Range<rank>, typename Policy::work_tag>{range_on_default_group<rank>(box)};
}

template <class... Traits>
auto plan_of(const Kokkos::TeamPolicy<Traits...>& policy) {
  const int lanes = policy.impl_auto_vector_length() ? 1 : policy.impl_vector_length();
  TeamPolicy ours =
      policy.impl_auto_team_size()
          ? TeamPolicy(default_group(), policy.league_size(), Kokkos::AUTO, lanes)
          : TeamPolicy(default_group(), policy.league_size(), policy.team_size(), lanes);
  for (const int level : {0, 1}) {
    const auto team = static_cast<int>(policy.scratch_size(level, 0));
    const auto thread = static_cast<int>(policy.scratch_size(level, 1)) - team;
    ours.set_scratch_size(level, Kokkos::PerTeam(team), Kokkos::PerThread(thread));
  }
  return Plan<TeamPolicy, typename Kokkos::TeamPolicy<Traits...>::work_tag>{ours};
}

template <class Policy>
concept AnyKindOfPolicy = !std::integral<Policy> && requires(const Policy& policy) {
  plan_of(policy);
};

template <class T>
inline constexpr bool is_own_policy = std::same_as<T, TeamPolicy>;
template <int Rank>
inline constexpr bool is_own_policy<Range<Rank>> = true;

/// One for which the launches in `kernels/` have no overload.
template <class Policy>
concept ForeignPolicy = AnyKindOfPolicy<Policy> && !is_own_policy<Policy>;

template <class Inner>
inline constexpr int indices_of = 0;
template <int Rank>
inline constexpr int indices_of<Range<Rank>> = Rank;

}  // namespace pk::detail
