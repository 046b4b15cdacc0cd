#include <polykos/backend/kokkos/detail/chained_launch.hpp>
#include <polykos/backend/kokkos/detail/own_kernel.hpp>

namespace pk::detail {

ChainedKernel::ChainedKernel(const void* entry) : entry_(entry) {
  // If this fails, so does the launch, which knows the kernel's name.
  cudaFuncAttributes attributes{};
  may_start_early_ =
      cudaFuncGetAttributes(&attributes, entry) == cudaSuccess && can_start_early(attributes);
}

void ChainedKernel::launch(const Space& space, const std::string& label, Index teams,
                           void* arguments, bool starts_early) const {
  const LaunchShape shape{dim3(static_cast<unsigned>(teams)), dim3(Team::size), 0,
                          may_start_early_ && starts_early};
  launch_own_kernel(instance_of(space), label, loaded_kernel(label, entry_), shape, &arguments);
}

}  // namespace pk::detail
