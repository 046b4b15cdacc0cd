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

}  // namespace pk::detail
