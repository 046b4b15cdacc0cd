#include <cstdint>
#include <mutex>

#include <polykos/backend/detail/launch_turn.hpp>
#include <polykos/backend/kokkos/detail/own_kernel.hpp>
#include <polykos/support/error.hpp>

namespace pk::detail {

void require_launch(cudaError_t status, const std::string& label) {
  if (status == cudaSuccess) return;
  cudaGetLastError();
  throw DeviceError("kernel '" + label + "' cannot be launched: " + cudaGetErrorString(status));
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

void launch_own_kernel(const ExecutionSpace& instance, const std::string& label, const void* kernel,
                       const LaunchShape& shape, void** arguments) {
  cudaLaunchAttribute early{};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t launch{
      shape.blocks,           shape.threads, shape.shared_bytes,
      instance.cuda_stream(), &early,        shape.starts_early ? 1U : 0U};
  if (!Kokkos::Tools::profileLibraryLoaded()) {
    return require_launch(cudaLaunchKernelExC(&launch, kernel, arguments), label);
  }
  const std::lock_guard turn(launch_turn);
  std::uint64_t number = 0;
  Kokkos::Tools::beginParallelFor(label, Kokkos::Tools::Experimental::device_id(instance), &number);
  // A tool may have Kokkos fence every GPU, which leaves the last one current.
  cudaSetDevice(instance.cuda_device());
  const cudaError_t status = cudaLaunchKernelExC(&launch, kernel, arguments);
  Kokkos::Tools::endParallelFor(number);
  cudaSetDevice(instance.cuda_device());
  require_launch(status, label);
}

}  // namespace pk::detail
