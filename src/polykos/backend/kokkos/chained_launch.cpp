#include <cstdint>
#include <mutex>

#include <polykos/backend/kokkos/detail/chained_launch.hpp>
#include <polykos/support/error.hpp>

namespace pk::detail {

ChainedKernel::ChainedKernel(const void* entry) : entry_(entry) {
  // If this fails, so does the launch, which knows the kernel's name.
  cudaFuncAttributes attributes{};
  may_start_early_ =
      cudaFuncGetAttributes(&attributes, entry) == cudaSuccess && attributes.ptxVersion >= 90;
}

void ChainedKernel::launch(const Space& space, const std::string& label, Index teams,
                           void* arguments, bool starts_early) const {
  const ExecutionSpace& instance = instance_of(space);
  cudaLaunchAttribute early{};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t shape{dim3(static_cast<unsigned>(teams)),
                                 dim3(Team::size),
                                 0,
                                 instance.cuda_stream(),
                                 &early,
                                 may_start_early_ && starts_early ? 1U : 0U};
  const std::lock_guard turn(launch_turn);
  std::uint64_t number = 0;
  Kokkos::Tools::beginParallelFor(label, Kokkos::Tools::Experimental::device_id(instance), &number);
  const cudaError_t status = cudaLaunchKernelExC(&shape, entry_, &arguments);
  Kokkos::Tools::endParallelFor(number);
  if (status == cudaSuccess) return;
  cudaGetLastError();
  throw DeviceError("kernel '" + label + "' cannot be launched: " + cudaGetErrorString(status));
}

}  // namespace pk::detail
