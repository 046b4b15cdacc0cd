#pragma once

#include <string>

#include <polykos/backend/detail/shared_memory.hpp>
#include <polykos/backend/launch_teams.hpp>

// Launches a kernel of PhasedBlocks. On a GPU it is one of our own on the Kokkos instance's stream,
// because a Kokkos team keeps some shared memory for itself, and copies the arguments.
namespace pk::detail {

struct BlockRequest {
  int blocks = 0;
  int shared_bytes = 0;
  const int* stop_flag = nullptr;
};

#ifdef KOKKOS_ENABLE_CUDA

template <class Kernel, class Arguments>
static __global__ void __launch_bounds__(Kernel::threads, Kernel::blocks)
    run_blocks(const __grid_constant__ Arguments arguments, const int* stop_flag) {
  if (marks_loads() || (stop_flag != nullptr && *stop_flag != 0)) return;
  Kernel::run(arguments, static_cast<int>(blockIdx.x));
}

void launch_compiled_blocks(const Space& space, const std::string& label, const void* entry,
                            int threads, BlockRequest request, void* arguments);

#endif

/// Queues `Kernel::run(arguments, block)` for each block, unless the stop flag is set by then.
template <class Kernel, class Arguments>
void launch_blocks(const Space& space, const std::string& label, const BlockRequest& request,
                   Arguments arguments) {
#ifdef KOKKOS_ENABLE_CUDA
  launch_compiled_blocks(space, label,
                         reinterpret_cast<const void*>(&run_blocks<Kernel, Arguments>),
                         Kernel::threads, request, &arguments);
#else
  const std::lock_guard turn(launch_turn);
  const Kokkos::RangePolicy<ExecutionSpace> policy(instance_of(space), 0, request.blocks);
  launch_lightly(label, policy, [&](Index block) {
    if (request.stop_flag != nullptr && *request.stop_flag != 0) return;
    Kernel::run(arguments, static_cast<int>(block));
  });
#endif
}

}  // namespace pk::detail
