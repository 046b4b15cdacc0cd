#include <algorithm>

#include <polykos/backend/kokkos/detail/own_kernel.hpp>
#include <polykos/backend/kokkos/detail/wide_launch.hpp>

namespace pk::detail {
namespace {

struct WideShape {
  int parts = 1;
  Index teams = 0;
};

/// The width that keeps the most lanes at work. Of equals, the widest has the fewest memories.
WideShape shape_for(const void* kernel, const WideRequest& request, const std::string& label) {
  if (request.shared_bytes == 0) return {1, request.parts};
  constexpr int most_parts = most_wide_lanes / Team::size;
  WideShape best;
  int most_resident = 0;
  for (int parts = 1; parts <= most_parts && (parts == 1 || parts * request.sms <= request.parts);
       ++parts) {
    int teams = 0;
    require_launch(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&teams, kernel, parts * Team::size,
                                                                 request.shared_bytes),
                   label);
    if (teams == 0 || teams * parts < most_resident) continue;
    most_resident = teams * parts;
    best = {parts, std::min(divide_up(request.parts, parts), Index{teams} * request.sms)};
  }
  return best;
}

}  // namespace

std::size_t local_bytes_of(const void* kernel) {
  cudaFuncAttributes attributes{};
  require_launch(cudaFuncGetAttributes(&attributes, kernel), "parallel_scan or scatter_add");
  return attributes.localSizeBytes;
}

const void* better_wide_kernel(const void* light, const void* unbounded) {
  // Measured: somewhat above this, the spills cost what the threads gain.
  constexpr std::size_t harmless_bytes = 16;
  const bool spills = local_bytes_of(light) > local_bytes_of(unbounded) + harmless_bytes;
  return spills ? unbounded : light;
}

void launch_wide_kernel(const Space& space, const std::string& label, const void* kernel,
                        void* arguments, const WideRequest& request) {
  constexpr int usual_shared_bytes = 48 << 10;
  const ExecutionSpace& instance = instance_of(space);
  if (request.shared_bytes > usual_shared_bytes) {
    allow_shared_memory(label, kernel, most_shared_bytes(instance.cuda_device()));
  }
  const WideShape shape = shape_for(kernel, request, label);
  launch_own_kernel(instance, label, loaded_kernel(label, kernel),
                    {dim3(static_cast<unsigned>(shape.teams)), dim3(shape.parts * Team::size),
                     static_cast<std::size_t>(request.shared_bytes)},
                    &arguments);
}

}  // namespace pk::detail
