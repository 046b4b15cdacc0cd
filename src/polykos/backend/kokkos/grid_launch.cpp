#include <polykos/backend/kokkos/detail/grid_launch.hpp>
#include <polykos/backend/kokkos/detail/own_kernel.hpp>

namespace pk::detail {

CompiledGrid::CompiledGrid(const void* function, GridKind kind) : entry(function) {
  cudaFuncAttributes attributes{};
  require_launch(cudaFuncGetAttributes(&attributes, entry), "parallel_for");
  is_light = attributes.numRegs <= 32;
  may_start_early = kind == GridKind::any && can_start_early(attributes);
  if (kind == GridKind::masked) layers = masked_layers;
  int gpus = 0;
  require_launch(cudaGetDeviceCount(&gpus), "parallel_for");
  loaded = std::vector<std::atomic<cudaFunction_t>>(gpus);
}

void launch_compiled(const Space& space, const std::string& label, const CompiledGrid& kernel,
                     const GridRequest& request, const void* functor) {
  const ExecutionSpace& instance = instance_of(space);
  std::atomic<cudaFunction_t>& loaded = kernel.loaded[instance.cuda_device()];
  if (loaded.load() == nullptr) loaded = loaded_kernel(label, kernel.entry);
  const auto launcher = [&](const Block& block) {
    GridArguments arguments{Grid(request.work, block), request.stop_flag, request.is_left};
    void* both[] = {&arguments, const_cast<void*>(functor)};
    // An early start saves the host half a microsecond.
    const LaunchShape shape{dim3(static_cast<unsigned>(arguments.grid.blocks()), 1, kernel.layers),
                            dim3(block.threads[0], block.threads[1], block.threads[2]), 0,
                            kernel.may_start_early && request.is_direct};
    launch_own_kernel(instance, label, loaded, shape, both);
  };
  static_cast<const KokkosSpace&>(space).tuner().launch(
      instance.cuda_stream(), kernel.entry, request.work, request.sms, request.stop_flag == nullptr,
      std::ref(launcher));
}

}  // namespace pk::detail
