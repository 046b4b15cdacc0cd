#pragma once

#include <string>

#include <polykos/backend/launch_teams.hpp>
#include <polykos/farm/worker.hpp>
#include <polykos/solve/phases.hpp>

// What the solvers do with a team.
namespace pk::solve::detail {

/// A team's lanes form a square with this side.
inline constexpr int team_side = FixedTeam::size > 1 ? 16 : 1;
static_assert(team_side * team_side == FixedTeam::size);

KOKKOS_INLINE_FUNCTION Sums add_side(const Sums* terms, Index stride) {
  Sums total = terms[0];
  for (int k = 1; k < team_side; ++k) {
    total = {total.first + terms[k * stride].first, total.second + terms[k * stride].second};
  }
  return total;
}

/// Adds down the square, then across: stored solutions have the bits of this order. Every lane must
/// call it, and every lane gets the total.
KOKKOS_INLINE_FUNCTION Sums add_lanes(const FixedTeam& team, Sums own) {
  if constexpr (FixedTeam::size == 1) {
    return own;
  } else {
    Sums* slots = FixedTeam::shared<Sums, FixedTeam::size + team_side>();
    slots[team.lane()] = own;
    FixedTeam::barrier();
    if (team.lane() < team_side) {
      slots[FixedTeam::size + team.lane()] = add_side(slots + team.lane(), team_side);
    }
    FixedTeam::barrier();
    return add_side(slots + FixedTeam::size, 1);
  }
}

/// Runs a phase on the rows [begin, end), and returns this lane's part of its sums.
template <class Phase>
KOKKOS_INLINE_FUNCTION Sums sweep(const FixedTeam& team, const System& system, const State& state,
                                  Index begin, Index end) {
  Sums sums;
  for (Index i = begin + team.lane(); i < end; i += FixedTeam::size) {
    Phase::row(system, state, i, sums);
  }
  return sums;
}

/// Queues `kernel(team)` for so many teams.
template <class Kernel>
void launch_teams(Worker& worker, const std::string& label, Index teams, const Kernel& kernel) {
  if (teams == 0) return;
  worker.launch(
      label, [&](const ExecutionSpace& space) { pk::launch_teams(space, label, teams, kernel); });
}

}  // namespace pk::solve::detail
