#pragma once

#include <span>
#include <string>

#include <polykos/runtime/detail/group_state.hpp>

namespace pk::detail {

/// GroupState::transfer for regions with several planes. Long planes travel one by one. Short ones
/// are copied by a kernel where there is peer access, and packed for the way elsewhere.
void transfer_planes(GroupState& group, const std::string& label,
                     std::span<const Transfer> transfers);

}  // namespace pk::detail
