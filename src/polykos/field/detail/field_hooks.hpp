#pragma once

#include <memory>

#include <polykos/array/detail/array_state.hpp>
#include <polykos/array/detail/replicated_state.hpp>

namespace pk::detail {

std::unique_ptr<KernelHooks> array_hooks(ArrayState& array, bool has_automatic_halo);
std::unique_ptr<KernelHooks> table_hooks(ReplicatedState& table);

}  // namespace pk::detail
