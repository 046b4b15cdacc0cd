#pragma once

#include <optional>
#include <string>

#include <polykos/exchange/scatter.hpp>
#include <polykos/field/detail/policy.hpp>

namespace pk::detail {

/// Calls `emit(launch)`, or `emit(launch, league)` for teams. What the kernel adds to fields and
/// `add()` views is summed afterwards. Each thread of a team has a value of `value_bytes`.
template <class AnyPlan, class Functor, class Emit>
void launch_planned(const std::string& label, const AnyPlan& plan, const Functor& kernel,
                    Index value_bytes, const Emit& emit) {
  const auto kind = plan.placement.is_masked ? Launch::Kind::replicated : Launch::Kind::scatter;
  const auto run = [&](const Box& box, Index rows_per_team, const auto&... league) {
    Launch launch(plan.inner.group(), label, kind, box, AnyFunctor(kernel), rows_per_team,
                  plan.placement);
    std::optional<ScatterPlan> sums;
    if (launch.has_adding_views()) sums.emplace(launch);
    emit(launch, league...);
    if (sums) sums->deliver();
  };
  if constexpr (AnyPlan::is_of_teams) {
    const LeaguePlan league = plan_for(plan.inner, kernel);
    run(league.checked_rows(label, value_bytes), league.rows_per_team, league);
  } else {
    run(Internals::state(plan.inner), 1);
  }
}

}  // namespace pk::detail
