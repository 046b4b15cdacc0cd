#pragma once

#include <polykos/field/detail/policy.hpp>

// An iteration runs on the device that owns the row which its index names. These wrap a policy or
// a count, for kernels whose index means something else.
namespace pk {

/// Every device runs every iteration, and keeps what is written to its own rows and to tables. A
/// row that it lacks is ignored. It suits boundary fills, and any other small `parallel_for`.
template <class Policy>
auto everywhere(const Policy& policy) {
  auto plan = detail::plan_of(policy);
  static_assert(!decltype(plan)::is_of_teams, "pk::everywhere takes a range, and not teams");
  plan.placement.is_masked = true;
  return typename decltype(plan)::Masked{plan.inner, plan.placement};
}

/// For a `parallel_for` that finds its neighbours as `(i + 1) % n`, in fields with periodic halos.
template <class Policy>
auto wrapping(const Policy& policy) {
  auto plan = detail::plan_of(policy);
  static_assert(!decltype(plan)::is_of_teams, "pk::wrapping takes a range, and not teams");
  plan.placement.wraps = true;
  return typename decltype(plan)::Masked{plan.inner, plan.placement};
}

/// The device that owns this row of the kernel's largest field runs every iteration. It suits a
/// reduction over a face, or copying a face into a table.
template <class Policy>
auto on_row(Index row, const Policy& policy) {
  auto plan = detail::plan_of(policy);
  plan.placement.row = row;
  return plan;
}

/// Iterations may write rows next to their own, within the halos, as in `offsets(i + 1) = …`, and
/// may write tables. What they change there is sent on afterwards, for each field that is not
/// const.
template <class Policy>
auto spilling(const Policy& policy) {
  auto plan = detail::plan_of(policy);
  plan.placement.spills = true;
  return plan;
}

/// Says which of the policy's dimensions is the row.
template <class Policy>
auto along(int dimension, const Policy& policy) {
  auto plan = detail::plan_of(policy);
  plan.inner = plan.inner.along(dimension);
  return plan;
}

/// For a kernel that takes one index, from 0, and works out a cell of a grid from it. The policy is
/// the box of those cells. In the kernel's count the first dimension runs fastest with LayoutLeft,
/// and the last with LayoutRight.
template <class Policy, class Layout>
auto flattened(const Policy& policy, const Layout& /*order*/) {
  const auto plan = detail::plan_of(policy);
  return typename decltype(plan)::template Counted<Layout>{plan.inner, plan.placement};
}

}  // namespace pk
