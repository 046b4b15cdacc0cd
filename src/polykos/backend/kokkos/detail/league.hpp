#pragma once

#include <mutex>
#include <string>

#include <polykos/backend/launch_teams.hpp>
#include <polykos/support/error.hpp>

// Runs a user's team kernel on part of its league. The kernel gets Kokkos's own member type, so
// that Kokkos's nested loops work, and that member's league rank is global. Kokkos has no supported
// way to start a league at another rank than 0, so this file, and no other, builds its CUDA member.
namespace pk::detail {

using TeamMember = Kokkos::TeamPolicy<ExecutionSpace>::member_type;

/// Whether teams have the size that was asked for. Otherwise they have one thread.
#ifdef KOKKOS_ENABLE_CUDA
inline constexpr bool has_real_teams = true;
#else
inline constexpr bool has_real_teams = false;
#endif

struct LeaguePart {
  Index league_size = 0;
  Interval ranks;
  int team_size = 1;
  int vector_length = 1;
  /// For one team, at each level.
  Index scratch_bytes[2] = {};
  /// Room for `join_threads`.
  Index join_bytes = 0;
  /// GPUs only: the teams that run at once, and their level-1 scratch.
  Index resident_teams = 0;
  std::byte* far_scratch = nullptr;

  /// Kokkos's collectives use this much shared memory.
  POLYKOS_FUNCTION Index collective_bytes() const { return aligned(8 * (team_size + 2)); }
  POLYKOS_FUNCTION Index shared_bytes() const {
    return aligned(join_bytes) + collective_bytes() + scratch_bytes[0];
  }
  POLYKOS_FUNCTION static Index aligned(Index bytes) { return divide_up(bytes, 64) * 64; }
};

/// Joins the values of a team's threads in a binary tree, and stores the result.
template <class Reducer, class T>
POLYKOS_FUNCTION void join_threads([[maybe_unused]] const TeamMember& member,
                                   [[maybe_unused]] const Reducer& reducer, const T& value,
                                   [[maybe_unused]] void* room, T& result) {
#if POLYKOS_ON_GPU
  // As in Kokkos, a thread's value is that of its first vector lane.
  const bool has_value = threadIdx.x == 0;
  const int rank = member.team_rank();
  T* values = static_cast<T*>(room);
  if (has_value) values[rank] = value;
  for (int gap = 1; gap < member.team_size(); gap *= 2) {
    member.team_barrier();
    if (has_value && (rank & (2 * gap - 1)) == 0 && rank + gap < member.team_size()) {
      reducer.join(values[rank], values[rank + gap]);
    }
  }
  if (has_value && rank == 0) result = values[0];
#else
  result = value;
#endif
}

template <class Body>
struct LeagueKernel {
  Body body;
  LeaguePart part;
  const int* stop_flag;

#ifdef KOKKOS_ENABLE_CUDA
  __device__ void operator()(const TeamMember& outer) const {
    if (stop_flag != nullptr && __ldg(stop_flag) != 0) return;
    auto* room =
        static_cast<std::byte*>(outer.team_scratch(0).get_shmem_aligned(part.shared_bytes(), 64));
    std::byte* far = part.far_scratch + outer.league_rank() * part.aligned(part.scratch_bytes[1]);
    POLYKOS_UNROLL(1)
    for (Index rank = part.ranks.begin + outer.league_rank();;) {
      body(TeamMember(room + part.aligned(part.join_bytes), part.collective_bytes(),
                      part.scratch_bytes[0], far, part.scratch_bytes[1], static_cast<int>(rank),
                      static_cast<int>(part.league_size)),
           room);
      rank += outer.league_size();
      if (rank >= part.ranks.end) return;
      outer.team_barrier();
    }
  }
#else
  // The host's member cannot be made anew, so the whole league is launched and most of it returns.
  void operator()(const TeamMember& member) const {
    if (stop_flag != nullptr && *stop_flag != 0) return;
    if (part.ranks.contains({member.league_rank(), member.league_rank() + 1})) {
      body(member, nullptr);
    }
  }
#endif
};

/// Runs `body(member, room for join_threads)` for each rank of the part, unless `*stop_flag` is
/// set.
template <class Body>
void launch_league(const Space& space, const std::string& label, const LeaguePart& part,
                   const Body& body, const int* stop_flag) {
  const LeagueKernel<Body> kernel{body, part, stop_flag};
  const std::lock_guard turn(launch_turn);
#ifdef KOKKOS_ENABLE_CUDA
  Kokkos::TeamPolicy<Kokkos::Cuda> policy(instance_of(space), static_cast<int>(part.resident_teams),
                                          part.team_size, part.vector_length);
  policy.set_scratch_size(0, Kokkos::PerTeam(part.shared_bytes() + 64));
  if (part.team_size > policy.team_size_max(kernel, Kokkos::ParallelForTag{})) {
    throw UsageError("kernel '" + label +
                     "' needs too many registers or too much level-0 scratch " + "for a team of " +
                     std::to_string(part.team_size) + "; use a smaller team");
  }
#else
  Kokkos::TeamPolicy<ExecutionSpace> policy(instance_of(space), static_cast<int>(part.league_size),
                                            1);
  for (const int level : {0, 1}) {
    policy.set_scratch_size(level, Kokkos::PerTeam(static_cast<int>(part.scratch_bytes[level])));
  }
#endif
  launch_lightly(label, policy, kernel);
}

}  // namespace pk::detail
