#pragma once

#include <string>
#include <utility>
#include <vector>

#include <polykos/backend/launch_teams.hpp>
#include <polykos/runtime/detail/group_state.hpp>

namespace pk::detail {

/// Queues `body(team)` for each of `teams` teams, as one operation.
template <class Body>
void emit_teams(GroupState& group, QueueId queue, const std::string& label,
                std::vector<Access> accesses, Index teams, const Body& body) {
  const int* stop_flag = group.watch_stop_flag(queue.device, accesses);
  group.emit(
      {queue, label, std::move(accesses), Work([label, teams, body, stop_flag](const Space& space) {
         launch_teams(instance_of(space), label, teams, body, stop_flag);
       })});
}

template <class Body>
struct ItemKernel {
  Body body;
  Index count;

  POLYKOS_FUNCTION void operator()(const Team& team) const {
    const Index item = team.rank() * Team::size + team.lane();
    if (item < count) body(item);
  }
};

/// Queues `body(item)` for so many items, as one operation.
template <class Body>
void emit_items(GroupState& group, DeviceId device, const std::string& label,
                std::vector<Access> accesses, Index count, const Body& body) {
  if (count == 0) return;
  emit_teams(group, {device}, label, std::move(accesses), divide_up(count, Team::size),
             ItemKernel<Body>{body, count});
}

}  // namespace pk::detail
