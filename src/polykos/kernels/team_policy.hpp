#pragma once

#include <utility>

#include <polykos/backend/kokkos/detail/league.hpp>
#include <polykos/kernels/detail/league_plan.hpp>

namespace pk {

/// Kokkos's TeamPolicy, on a group. League ranks are global, and team r runs on the device that
/// owns row r of the kernel's arrays. On simulated devices a team has one thread.
class TeamPolicy {
 public:
  /// The same type as `Kokkos::TeamPolicy<>::member_type`.
  using member_type = detail::TeamMember;

  TeamPolicy(Group group, Index league_size, int team_size, int vector_length = 1)
      : group_(std::move(group)), state_{league_size, team_size, vector_length} {}
  /// A fixed 128 lanes a team, so that the bits do not depend on a guess.
  TeamPolicy(Group group, Index league_size, Kokkos::AUTO_t /*team_size*/ = {},
             int vector_length = 1)
      : TeamPolicy(std::move(group), league_size, 128 / detail::greater(vector_length, 1),
                   vector_length) {}

  /// The devices that run it.
  const Group& group() const { return group_; }
  /// The number of teams on all devices together.
  Index league_size() const { return state_.league_size; }

  /// Team r then has the rows from r * count up to (r + 1) * count, as far as they exist. The
  /// arrays must come from a Split whose multiple is a multiple of `count`.
  TeamPolicy& set_rows_per_team(Index count) {
    state_.rows_per_team = count;
    return *this;
  }

  /// Asks for scratch memory at level 0 or 1, as in Kokkos.
  TeamPolicy& set_scratch_size(int level, decltype(Kokkos::PerTeam(0)) bytes) {
    state_.bytes_per_team[detail::LeaguePlan::checked_level(level)] =
        static_cast<Index>(bytes.value);
    return *this;
  }
  TeamPolicy& set_scratch_size(int level, decltype(Kokkos::PerThread(0)) bytes) {
    state_.bytes_per_thread[detail::LeaguePlan::checked_level(level)] =
        static_cast<Index>(bytes.value);
    return *this;
  }
  template <class First, class Second>
  TeamPolicy& set_scratch_size(int level, First first, Second second) {
    return set_scratch_size(level, first).set_scratch_size(level, second);
  }

 private:
  friend detail::Internals;
  Group group_;
  detail::LeaguePlan state_;
};

}  // namespace pk
