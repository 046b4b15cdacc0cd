#pragma once

#include <atomic>
#include <exception>
#include <mutex>
#include <string>

#include <polykos/backend/detail/launch_turn.hpp>
#include <polykos/backend/detail/load.hpp>
#include <polykos/backend/fixed_team.hpp>

namespace pk {
namespace detail {

template <class Body>
struct TeamKernel {
  Body body;
  const int* stop_flag;

#ifdef KOKKOS_ENABLE_CUDA
  template <class Member>
  __device__ void operator()(const Member& member) const {
    choose_marked_loads();
    if (stop_flag != nullptr && __ldg(stop_flag) != 0) return;
    body(Team(member.league_rank(), member.team_rank()));
  }
#else
  void operator()(Index rank) const {
    if (stop_flag != nullptr && *stop_flag != 0) return;
#if POLYKOS_HAS_LANES
    lanes::fibres::run(Team::size, [&](int lane) { body(Team(rank, lane)); });
#else
    body(Team(rank, 0));
#endif
  }
#endif
};

/// The caller holds `launch_turn`.
template <class Policy, class Kernel>
void launch_lightly(const std::string& label, const Policy& policy, const Kernel& kernel) {
#ifdef KOKKOS_ENABLE_CUDA
  // Without the hint, Kokkos 4 makes the host wait before it launches a large functor.
  Kokkos::parallel_for(label,
                       Kokkos::Experimental::require(
                           policy, Kokkos::Experimental::WorkItemProperty::HintLightWeight),
                       kernel);
#else
  // An exception that left an OpenMP thread would end the process.
  std::atomic<bool> has_failed{false};
  std::exception_ptr failure;
  Kokkos::parallel_for(label, policy, [&](const typename Policy::member_type& unit) {
    if (has_failed.load(std::memory_order_relaxed)) return;
    try {
      kernel(unit);
    } catch (...) {
      if (!has_failed.exchange(true)) failure = std::current_exception();
    }
  });
  if (failure) std::rethrow_exception(failure);
#endif
}

}  // namespace detail

/// Queues `body(team)` on the space for each of `teams` FixedTeams, as one Kokkos kernel. It does
/// nothing if `*stop_flag`, in the device's memory, is set when it starts.
template <class Body>
void launch_teams(const ExecutionSpace& space, const std::string& label, Index teams,
                  const Body& body, const int* stop_flag = nullptr) {
  if (teams == 0) return;
  const std::lock_guard turn(detail::launch_turn);
#ifdef KOKKOS_ENABLE_CUDA
  Kokkos::TeamPolicy<Kokkos::Cuda, Kokkos::LaunchBounds<FixedTeam::size>> policy(
      space, static_cast<int>(teams), FixedTeam::size);
  if constexpr (requires { body.shared_bytes; }) {
    policy.set_scratch_size(0, Kokkos::PerTeam(body.shared_bytes));
  }
#else
  const Kokkos::RangePolicy<ExecutionSpace, Kokkos::IndexType<Index>> policy(space, 0, teams);
#endif
  detail::launch_lightly(label, policy, detail::TeamKernel<Body>{body, stop_flag});
}

}  // namespace pk
