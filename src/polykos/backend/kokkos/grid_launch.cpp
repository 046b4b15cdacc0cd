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

bool is_light(const void* kernel, int rank) {
  cudaFuncAttributes attributes{};
  require_launch(cudaFuncGetAttributes(&attributes, kernel), "parallel_for");
  return attributes.numRegs <= (rank == 1 ? 24 : 32);
}

void launch_compiled(const Space& space, const std::string& label, const void* kernel,
                     void* arguments, Grid& grid, const GridRequest& request) {
  const ExecutionSpace& instance = instance_of(space);
  const cudaStream_t stream = instance.cuda_stream();
  const auto launcher = [&](const Block& block) {
    grid = Grid(request.work, block);
    const dim3 threads(block.threads[0], block.threads[1], block.threads[2]);
    require_launch(cudaLaunchKernel(kernel, static_cast<unsigned>(grid.blocks()), threads,
                                    &arguments, 0, stream),
                   label);
  };
  const auto launch = [&] {
    static_cast<const KokkosSpace&>(space).tuner().launch(stream, kernel, request.work, request.sms,
                                                          request.stop_flag == nullptr,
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
