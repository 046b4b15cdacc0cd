#pragma once

#include <polykos/kernels/for_each_device.hpp>

#ifdef KOKKOS_ENABLE_CUDA

/// Queues one thread for each of `count` items on the device's stream.
template <class... Parameter, class... Argument>
void launch(void (*kernel)(Parameter...), long count, const pk::Device& device,
            Argument... arguments) {
  if (count == 0) return;
  const auto blocks = static_cast<unsigned>((count + 255) / 256);
  kernel<<<blocks, 256, 0, device.stream()>>>(arguments...);
  if (const cudaError_t status = cudaGetLastError(); status != cudaSuccess) {
    throw pk::DeviceError(cudaGetErrorString(status));
  }
}

#else

// Simulated devices have no CUDA, so there each block is one thread, and they take turns.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): CUDA's names.
#define __global__
struct ThreadIndex {
  unsigned x = 0;
};
inline thread_local ThreadIndex blockIdx;
inline constexpr ThreadIndex blockDim{1};
inline constexpr ThreadIndex threadIdx{0};
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

template <class... Parameter, class... Argument>
void launch(void (*kernel)(Parameter...), long count, const pk::Device& /*device*/,
            Argument... arguments) {
  for (blockIdx.x = 0; blockIdx.x < count; ++blockIdx.x) kernel(arguments...);
}

#endif
