#include <Kokkos_Macros.hpp>

#include <polykos/backend/detail/survey.hpp>

#ifdef KOKKOS_ENABLE_CUDA
#include <cuda_runtime_api.h>
#endif

namespace pk::detail {

#ifdef KOKKOS_ENABLE_CUDA

int built_architecture() { return KOKKOS_IMPL_ARCH_NVIDIA_GPU; }

int architecture_of(int gpu) {
  int major = 0;
  int minor = 0;
  if (cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, gpu) != cudaSuccess ||
      cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, gpu) != cudaSuccess) {
    cudaGetLastError();
    return 0;
  }
  return 10 * major + minor;
}

#else

int built_architecture() { return 0; }
int architecture_of(int /*gpu*/) { return 0; }

#endif

}  // namespace pk::detail
