#pragma once

#include <string>
#include <utility>
#include <vector>

#include <polykos/backend/kokkos/detail/chained_launch.hpp>
#include <polykos/runtime/detail/group_state.hpp>
#include <polykos/trace/detail/trace.hpp>

namespace pk::detail {

/// As `emit_teams`, for the kernels of `weigh` and `resample`, which follow each other closely.
template <class Body>
void emit_chained(GroupState& group, QueueId queue, const std::string& label,
                  std::vector<Access> accesses, Index teams, const Body& body) {
  const int* stop_flag = group.watch_stop_flag(queue.device, accesses);
  // A trace would count the wait for the kernel ahead as this one's time.
  const bool starts_early = group.size() == 1 && current_tracer() == nullptr;
  group.emit({queue, label, std::move(accesses),
              Work([label, teams, body, stop_flag, starts_early](const Space& space) {
                launch_chained_teams(space, label, teams, body, stop_flag, starts_early);
              })});
}

}  // namespace pk::detail
