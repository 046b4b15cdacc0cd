#pragma once

#include <cstddef>
#include <string>

#include <polykos/backend/execution_space.hpp>

// Starts the CUDA kernels that Kokkos's policies cannot express, on a Kokkos instance's stream and
// in sight of Kokkos Tools.
namespace pk::detail {

#ifdef KOKKOS_ENABLE_CUDA

struct LaunchShape {
  dim3 blocks;
  dim3 threads;
  std::size_t shared_bytes = 0;
  /// The kernel then waits for the one ahead by itself.
  bool starts_early = false;
};

/// Throws DeviceError, naming the kernel, unless the call succeeded.
void require_launch(cudaError_t status, const std::string& label);
/// For one block.
int shared_memory_limit(int gpu);
/// Give a kernel the same limit every time, since graphs may hold launches of other sizes.
void allow_shared_memory(const ExecutionSpace& instance, const std::string& label,
                         const void* kernel, int bytes);
void launch_own_kernel(const ExecutionSpace& instance, const std::string& label, const void* kernel,
                       const LaunchShape& shape, void** arguments);

#endif

}  // namespace pk::detail
