#pragma once

#include <string>

#include <polykos/backend/launch_teams.hpp>
#include <polykos/farm/worker.hpp>
#include <polykos/solve/methods.hpp>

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

template <class Phase>
KOKKOS_INLINE_FUNCTION int passes_of([[maybe_unused]] const State& state) {
  if constexpr (has_passes<Phase>) {
    return Phase::passes(state);
  } else {
    return 1;
  }
}

/// Where a product finds its operand, on a device that has all the rows.
struct OwnRows {
  KOKKOS_INLINE_FUNCTION const double* of(const System& system, Vector vector) const {
    return system[vector];
  }
};

/// Runs a phase on the rows [begin, end), and returns this lane's part of its sums.
template <class Phase, class Operands>
KOKKOS_INLINE_FUNCTION Sums sweep(const FixedTeam& team, const System& system,
                                  [[maybe_unused]] const State& state, Index begin, Index end,
                                  [[maybe_unused]] int pass,
                                  [[maybe_unused]] const Operands& operands) {
  Sums sums;
  for (Index i = begin + team.lane(); i < end; i += FixedTeam::size) {
    if constexpr (has_operand<Phase>) {
      Phase::row(system, operands.of(system, Phase::operand), i, sums);
    } else if constexpr (has_passes<Phase>) {
      Phase::row(system, state, pass, i, sums);
    } else {
      Phase::row(system, state, i, sums);
    }
  }
  return sums;
}

/// Ends a pass, given each lane's part of its sums.
template <class Phase>
KOKKOS_INLINE_FUNCTION void end_pass(const FixedTeam& team, const System& system, State& state,
                                     [[maybe_unused]] int pass, Sums own) {
  const Sums total = add_lanes(team, own);
  if constexpr (has_record<Phase>) {
    if (team.lane() == 0) Phase::record(system, state, pass, total);
    FixedTeam::barrier();
  }
  if constexpr (has_conclusion<Phase>) Phase::conclude(system, state, total);
}

/// Substitutes in the levels [first, last) of a triangle, one after another.
template <Vector from, Vector to, Side side>
KOKKOS_INLINE_FUNCTION void substitute_levels(const FixedTeam& team, const System& system,
                                              Index first, Index last) {
  const Factors factors = *system.factors;
  const Index* starts = factors.triangle(side).level_starts;
  for (Index level = first; level < last; ++level) {
    for (Index k = starts[level] + team.lane(); k < starts[level + 1]; k += FixedTeam::size) {
      substitute<side>(factors, k, system[from], system[to]);
    }
    FixedTeam::barrier();
  }
}

/// Queues `kernel(team)` for so many teams.
template <class Kernel>
void launch_teams(Worker& worker, const std::string& label, Index teams, const Kernel& kernel) {
  if (teams == 0) return;
  worker.launch(
      label, [&](const ExecutionSpace& space) { pk::launch_teams(space, label, teams, kernel); });
}

}  // namespace pk::solve::detail
