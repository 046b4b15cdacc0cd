#pragma once

#include <polykos/array/detail/replicated_state.hpp>
#include <polykos/kernels/detail/launch.hpp>

namespace pk::detail {

/// Notes that the launch reduces to this table. Throws UsageError if it is too long, or on another
/// group.
void claim_array_result(const Launch& launch, const ReplicatedState& result);

}  // namespace pk::detail
