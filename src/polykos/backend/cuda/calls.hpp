#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <memory>
#include <string_view>
#include <type_traits>

namespace pk::detail::cuda {

/// Throws DeviceError, naming what was being done and on which GPU.
void check(cudaError_t status, std::string_view action, int gpu);
void check(CUresult status, std::string_view action, int gpu);

/// Whether this process has a context on the GPU.
bool is_open(int gpu) noexcept;
bool sees_one_gpu() noexcept;

/// Makes a GPU current, and restores the caller's: Kokkos leaves the current device changed. A GPU
/// with no context is not restored, since that would open one, and every thread starts on GPU 0.
/// With one GPU it does not ask, which would slow every launch.
class GpuGuard {
 public:
  explicit GpuGuard(int gpu) noexcept {
    if (sees_one_gpu()) return;
    cudaGetDevice(&previous_);
    if (gpu != previous_) cudaSetDevice(gpu);
  }
  ~GpuGuard() {
    if (sees_one_gpu()) return;
    int current = previous_;
    cudaGetDevice(&current);
    if (current != previous_ && is_open(previous_)) cudaSetDevice(previous_);
  }
  GpuGuard(const GpuGuard&) = delete;
  GpuGuard& operator=(const GpuGuard&) = delete;

 private:
  int previous_ = 0;
};

template <auto destroy>
struct DestroyOnGpu {
  int gpu = 0;
  template <class Handle>
  void operator()(Handle handle) const noexcept {
    const GpuGuard guard(gpu);
    destroy(handle);
  }
};

/// Owns a CUDA handle, and destroys it with its own GPU current.
template <class Handle, auto destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, DestroyOnGpu<destroy>>;

using Stream = Owned<cudaStream_t, cudaStreamDestroy>;
using Event = Owned<cudaEvent_t, cudaEventDestroy>;
using GreenContext = Owned<CUgreenCtx, cuGreenCtxDestroy>;

}  // namespace pk::detail::cuda
