#pragma once

#include <functional>
#include <vector>

#include <polykos/runtime/detail/group_state.hpp>

namespace pk::detail {

/// Runs `body` with its operations held instead of issued. Throws UsageError if it leaves behind a
/// scalar that it made.
Recording record(GroupState& group, StepContext context, const std::function<void()>& body);

/// Throws UsageError, saying what differs, unless replaying `recorded` does what `later` would.
void require_same_step(const Recording& recorded, const Recording& later);

/// The operations, with `offset` added to the step number that their kernels see.
std::vector<Operation> with_step_offset(std::vector<Operation> operations, Index offset);

}  // namespace pk::detail
