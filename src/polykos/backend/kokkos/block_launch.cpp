#include <polykos/backend/kokkos/detail/block_launch.hpp>
#include <polykos/backend/kokkos/detail/own_kernel.hpp>

namespace pk::detail {

#ifdef KOKKOS_ENABLE_CUDA

void launch_compiled_blocks(const Space& space, const std::string& label, const void* entry,
                            int threads, BlockRequest request, void* arguments) {
  const ExecutionSpace& instance = instance_of(space);
  if (request.shared_bytes > 0) {
    allow_shared_memory(label, entry, most_shared_bytes(instance.cuda_device()));
  }
  void* all[] = {arguments, static_cast<void*>(&request.stop_flag)};
  launch_own_kernel(
      instance, label, loaded_kernel(label, entry),
      {dim3(request.blocks), dim3(threads), static_cast<std::size_t>(request.shared_bytes)}, all);
}

#else

int most_shared_bytes(int /*gpu*/) { return largest_shared_bytes; }

#endif

}  // namespace pk::detail
