#pragma once

#include <string>

#include <polykos/backend/kokkos/detail/grid_launch.hpp>

// Teams for a chain of short kernels, each of which needs all of the one ahead. On a GPU the next
// kernel's teams take their places while the one ahead ends, and start as soon as it has. Kokkos
// cannot launch a kernel in that way.
namespace pk::detail {

#ifdef KOKKOS_ENABLE_CUDA

template <class Body>
static __global__ void __launch_bounds__(Team::size, Body::teams_per_sm)
    run_chained_teams(const __grid_constant__ TeamKernel<Body> kernel) {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
  cudaTriggerProgrammaticLaunchCompletion();
#endif
  choose_marked_loads();
  if (kernel.stop_flag != nullptr && *kernel.stop_flag != 0) return;
  kernel.body(Team(blockIdx.x, static_cast<int>(threadIdx.x)));
}

class ChainedKernel {
 public:
  explicit ChainedKernel(const void* entry);
  void launch(const Space& space, const std::string& label, Index teams, void* arguments,
              bool starts_early) const;

 private:
  const void* entry_;
  bool may_start_early_;
};

#endif

/// As `launch_teams`. The compiler leaves registers for `Body::teams_per_sm` teams, unless it is 0.
template <class Body>
void launch_chained_teams(const Space& space, const std::string& label, Index teams,
                          const Body& body, const int* stop_flag,
                          [[maybe_unused]] bool starts_early) {
#ifdef KOKKOS_ENABLE_CUDA
  if constexpr (sizeof(TeamKernel<Body>) <= most_argument_bytes) {
    static const ChainedKernel compiled(reinterpret_cast<const void*>(&run_chained_teams<Body>));
    // Kokkos's atomics on large types need it, once in each translation unit.
    desul::ensure_cuda_lock_arrays_on_device();
    TeamKernel<Body> kernel{body, stop_flag};
    if (teams > 0) compiled.launch(space, label, teams, &kernel, starts_early);
  } else
#endif
  {
    launch_teams(instance_of(space), label, teams, body, stop_flag);
  }
}

}  // namespace pk::detail
