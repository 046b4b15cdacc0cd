#include <cstdint>
#include <mutex>

#include <polykos/backend/kokkos/detail/grid_launch.hpp>
#include <polykos/support/error.hpp>

namespace pk::detail {
namespace {

void require_launch(cudaError_t status, const std::string& label) {
  if (status == cudaSuccess) return;
  cudaGetLastError();
  throw DeviceError("kernel '" + label + "' cannot be launched: " + cudaGetErrorString(status));
}

}  // namespace

CompiledGrid::CompiledGrid(const void* function, GridKind kind) : entry(function) {
  cudaFuncAttributes attributes{};
  require_launch(cudaFuncGetAttributes(&attributes, entry), "parallel_for");
  is_light = attributes.numRegs <= 32;
  may_start_early = kind == GridKind::any && attributes.ptxVersion >= 90;
  if (kind == GridKind::masked) layers = masked_layers;
}

void launch_compiled(const Space& space, const std::string& label, const CompiledGrid& kernel,
                     void* arguments, Grid& grid, const GridRequest& request) {
  const ExecutionSpace& instance = instance_of(space);
  const cudaStream_t stream = instance.cuda_stream();
  const auto launcher = [&](const Block& block) {
    grid = Grid(request.work, block);
    // The kernel then waits for the one ahead by itself, which saves the host half a microsecond.
    cudaLaunchAttribute early{};
    early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    early.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t shape{dim3(static_cast<unsigned>(grid.blocks()), 1, kernel.layers),
                                   dim3(block.threads[0], block.threads[1], block.threads[2]),
                                   0,
                                   stream,
                                   &early,
                                   kernel.may_start_early && request.is_direct ? 1U : 0U};
    require_launch(cudaLaunchKernelExC(&shape, kernel.entry, &arguments), label);
  };
  const auto launch = [&] {
    static_cast<const KokkosSpace&>(space).tuner().launch(stream, kernel.entry, request.work,
                                                          request.sms, request.stop_flag == nullptr,
                                                          std::ref(launcher));
  };
  if (!Kokkos::Tools::profileLibraryLoaded()) return launch();
  const std::lock_guard turn(launch_turn);
  std::uint64_t number = 0;
  Kokkos::Tools::beginParallelFor(label, Kokkos::Tools::Experimental::device_id(instance), &number);
  launch();
  Kokkos::Tools::endParallelFor(number);
}

}  // namespace pk::detail
