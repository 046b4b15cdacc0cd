#include <cuda.h>

#include <cstdint>
#include <mutex>
#include <utility>

#include <polykos/backend/detail/launch_turn.hpp>
#include <polykos/backend/kokkos/detail/own_kernel.hpp>
#include <polykos/support/error.hpp>

namespace pk::detail {
namespace {

[[noreturn]] void refuse_launch(const std::string& label, const char* cause) {
  throw DeviceError("kernel '" + label + "' cannot be launched: " + cause);
}

void require_driver_launch(CUresult status, const std::string& label) {
  if (status == CUDA_SUCCESS) return;
  const char* cause = nullptr;
  cuGetErrorString(status, &cause);
  refuse_launch(label, cause != nullptr ? cause : "unknown driver error");
}

}  // namespace

void require_launch(cudaError_t status, const std::string& label) {
  if (status == cudaSuccess) return;
  cudaGetLastError();
  refuse_launch(label, cudaGetErrorString(status));
}

int most_shared_bytes(int gpu) {
  int bytes = 0;
  require_launch(cudaDeviceGetAttribute(&bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, gpu),
                 "with shared memory");
  return bytes;
}

void allow_shared_memory(const std::string& label, const void* kernel, int bytes) {
  require_launch(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes),
                 label);
}

cudaFunction_t loaded_kernel(const std::string& label, const void* kernel) {
  cudaFunction_t loaded = nullptr;
  require_launch(cudaGetFuncBySymbol(&loaded, kernel), label);
  return loaded;
}

// The driver's call saves the runtime's search for the kernel, which is 5% of a launch.
void launch_own_kernel(const ExecutionSpace& instance, const std::string& label,
                       cudaFunction_t kernel, const LaunchShape& shape, void** arguments) {
  // Unlike the runtime, the driver gives a new thread no context.
  thread_local bool has_context = false;
  if (!std::exchange(has_context, true)) cudaSetDevice(instance.cuda_device());
  CUlaunchAttribute early{};
  early.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
  early.value.programmaticStreamSerializationAllowed = 1;
  const auto [blocks, threads, shared_bytes, starts_early] = shape;
  const CUlaunchConfig launch{blocks.x,
                              blocks.y,
                              blocks.z,
                              threads.x,
                              threads.y,
                              threads.z,
                              static_cast<unsigned>(shared_bytes),
                              instance.cuda_stream(),
                              &early,
                              starts_early ? 1U : 0U};
  if (!Kokkos::Tools::profileLibraryLoaded()) {
    return require_driver_launch(cuLaunchKernelEx(&launch, kernel, arguments, nullptr), label);
  }
  const std::lock_guard turn(launch_turn);
  std::uint64_t number = 0;
  Kokkos::Tools::beginParallelFor(label, Kokkos::Tools::Experimental::device_id(instance), &number);
  // A tool may have Kokkos fence every GPU, which leaves the last one current.
  cudaSetDevice(instance.cuda_device());
  const CUresult status = cuLaunchKernelEx(&launch, kernel, arguments, nullptr);
  Kokkos::Tools::endParallelFor(number);
  cudaSetDevice(instance.cuda_device());
  require_driver_launch(status, label);
}

}  // namespace pk::detail
