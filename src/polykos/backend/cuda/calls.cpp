#include <fmt/format.h>

#include <polykos/backend/cuda/calls.hpp>
#include <polykos/support/error.hpp>

namespace pk::detail::cuda {
namespace {

[[noreturn]] void fail(std::string_view action, int gpu, const char* cause) {
  throw DeviceError(fmt::format("GPU {} failed while {}: {}", gpu, action, cause));
}

}  // namespace

bool is_open(int gpu) noexcept {
  CUdevice device{};
  unsigned flags = 0;
  int is_active = 0;
  return cuDeviceGet(&device, gpu) == CUDA_SUCCESS &&
         cuDevicePrimaryCtxGetState(device, &flags, &is_active) == CUDA_SUCCESS && is_active != 0;
}

bool sees_one_gpu() noexcept {
  static const int gpus = [] {
    int count = 0;
    cudaGetDeviceCount(&count);
    return count;
  }();
  return gpus == 1;
}

void check(cudaError_t status, std::string_view action, int gpu) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Otherwise the next launch would be blamed.
  if (status == cudaErrorIllegalAddress) {
    fail(action, gpu,
         "a kernel used an illegal address; a host build, or one with POLYKOS_GPU_CHECKS=ON, names "
         "the kernel and the index");
  }
  fail(action, gpu, cudaGetErrorString(status));
}

void check(CUresult status, std::string_view action, int gpu) {
  if (status == CUDA_SUCCESS) return;
  const char* cause = nullptr;
  cuGetErrorString(status, &cause);
  fail(action, gpu, cause != nullptr ? cause : "unknown driver error");
}

}  // namespace pk::detail::cuda
