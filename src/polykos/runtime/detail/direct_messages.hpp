#pragma once

#include <string>
#include <vector>

#include <polykos/runtime/detail/group_state.hpp>

namespace pk::detail {

/// Lets the group hand its devices' memory to MPI, if every rank's MPI claims to take it and a
/// pattern arrives that way. Otherwise messages stay staged, and rank 0 warns if the claim was
/// made. `seen` are the GPUs that this process sees on its `machine`. All ranks call it together.
void choose_route_between_ranks(GroupState& group, const std::string& machine,
                                const std::vector<DeviceInfo>& seen);

}  // namespace pk::detail
