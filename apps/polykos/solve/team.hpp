#pragma once

#include <string>

#include <polykos/backend/execution_space.hpp>
#include <polykos/farm/worker.hpp>
#include <polykos/solve/phases.hpp>

namespace pk::solve::detail {

/// A Kokkos team of a fixed size, whose sums have a fixed order. Kokkos's own reductions promise
/// none, and the bits must not depend on the device. The library's team is internal, and adds in
/// another order. Its public team kernels split a league over a group's arrays, whereas these run
/// on a worker's plain memory, inside the worker's own graphs.
class Team {
 public:
  using Member = Kokkos::TeamPolicy<ExecutionSpace>::member_type;
#ifdef KOKKOS_ENABLE_CUDA
  static constexpr int side = 16;
#else
  static constexpr int side = 1;
#endif
  static constexpr int size = side * side;
  static constexpr int scratch_bytes = (size + side) * sizeof(Sums);

  KOKKOS_INLINE_FUNCTION explicit Team(const Member& member)
      : member_(member),
        slots_(static_cast<Sums*>(member.team_shmem().get_shmem(int{scratch_bytes}))) {}

  KOKKOS_INLINE_FUNCTION Index rank() const { return member_.league_rank(); }
  KOKKOS_INLINE_FUNCTION int lane() const { return member_.team_rank(); }
  KOKKOS_INLINE_FUNCTION void barrier() const { member_.team_barrier(); }

  /// Every lane must call this, and every lane gets the total.
  KOKKOS_INLINE_FUNCTION Sums add(Sums own) const {
    if constexpr (size == 1) {
      return own;
    } else {
      slots_[lane()] = own;
      barrier();
      if (lane() < side) slots_[size + lane()] = add_side(slots_ + lane(), side);
      barrier();
      return add_side(slots_ + size, 1);
    }
  }

  /// Runs a phase on the rows [begin, end), and returns this lane's part of its sums.
  template <class Phase>
  KOKKOS_INLINE_FUNCTION Sums sweep(const System& system, const State& state, Index begin,
                                    Index end) const {
    Sums sums;
    for (Index i = begin + lane(); i < end; i += size) Phase::row(system, state, i, sums);
    return sums;
  }

 private:
  KOKKOS_INLINE_FUNCTION static Sums add_side(const Sums* terms, int stride) {
    Sums total = terms[0];
    for (int k = 1; k < side; ++k) {
      total = {total.first + terms[k * stride].first, total.second + terms[k * stride].second};
    }
    return total;
  }

  const Member& member_;
  Sums* slots_;
};

/// Queues `kernel(member)` for so many teams.
template <class Kernel>
void launch_teams(Worker& worker, const std::string& label, Index teams, const Kernel& kernel) {
  if (teams == 0) return;
  worker.launch(label, [&](const ExecutionSpace& space) {
    Kokkos::TeamPolicy<ExecutionSpace, Kokkos::LaunchBounds<Team::size>> policy(
        space, static_cast<int>(teams), Team::size);
    Kokkos::parallel_for(label, policy.set_scratch_size(0, Kokkos::PerTeam(Team::scratch_bytes)),
                         kernel);
  });
}

}  // namespace pk::solve::detail
