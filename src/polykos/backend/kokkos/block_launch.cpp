#include <cstdint>
#include <mutex>

#include <polykos/backend/kokkos/detail/block_launch.hpp>
#include <polykos/support/error.hpp>

namespace pk::detail {

#ifdef KOKKOS_ENABLE_CUDA

namespace {

void require_blocks(cudaError_t status, const std::string& label) {
  if (status == cudaSuccess) return;
  cudaGetLastError();
  throw DeviceError("kernel '" + label + "' cannot be launched: " + cudaGetErrorString(status));
}

}  // namespace

int most_shared_bytes(int gpu) {
  int bytes = 0;
  require_blocks(cudaDeviceGetAttribute(&bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, gpu),
                 "stencil_steps");
  return bytes;
}

void launch_compiled_blocks(const Space& space, const std::string& label, const void* entry,
                            int threads, BlockRequest request, void* arguments) {
  const ExecutionSpace& instance = instance_of(space);
  const cudaStream_t stream = instance.cuda_stream();
  if (request.shared_bytes > 0) {
    // Always the most, since graphs may hold launches of other sizes.
    require_blocks(cudaFuncSetAttribute(entry, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                        most_shared_bytes(instance.cuda_device())),
                   label);
  }
  const auto launch = [&] {
    void* all[] = {arguments, static_cast<void*>(&request.stop_flag)};
    require_blocks(cudaLaunchKernel(entry, dim3(request.blocks), dim3(threads), all,
                                    request.shared_bytes, stream),
                   label);
  };
  if (!Kokkos::Tools::profileLibraryLoaded()) return launch();
  const std::lock_guard turn(launch_turn);
  std::uint64_t number = 0;
  Kokkos::Tools::beginParallelFor(label, Kokkos::Tools::Experimental::device_id(instance), &number);
  launch();
  Kokkos::Tools::endParallelFor(number);
}

#else

int most_shared_bytes(int /*gpu*/) { return largest_shared_bytes; }

#endif

}  // namespace pk::detail
