#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <mutex>

#include <polykos/backend/kokkos/detail/wide_launch.hpp>
#include <polykos/support/error.hpp>

namespace pk::detail {
namespace {

int knob(const char* name, int usual) { const char* t = std::getenv(name); return t ? std::atoi(t) : usual; } // KNOB

void require_wide(cudaError_t status, const std::string& label) {
  if (status == cudaSuccess) return;
  cudaGetLastError();
  throw DeviceError("kernel '" + label + "' cannot be launched: " + cudaGetErrorString(status));
}

struct WideShape {
  int parts = 1;
  Index teams = 0;
};

/// The width that keeps the most lanes at work. Of equals, the widest has the fewest memories.
WideShape shape_for(const void* kernel, const WideRequest& request, const std::string& label) {
  if (request.shared_bytes == 0) return {1, request.parts};
  const int most_parts = knob("PARTS", 4);
  WideShape best;
  int most_resident = 0;
  for (int parts = 1; parts <= most_parts && (parts == 1 || parts * request.sms <= request.parts); ++parts) {
    int teams = 0;
    require_wide(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&teams, kernel, parts * Team::size,
                                                               request.shared_bytes),
                 label);
    if (teams == 0 || teams * parts < most_resident) continue;
    most_resident = teams * parts;
    best = {parts, std::min(divide_up(request.parts, parts), Index{teams} * request.sms * knob("WAVES", 1))};
  }
  return best;
}

}  // namespace

const void* better_wide_kernel(const void* light, const void* unbounded) {
  const std::size_t harmless_spill_bytes = knob("SPILL", 128);
  if (harmless_spill_bytes == 0) return unbounded; // KNOB
  const auto local_bytes = [](const void* kernel) {
    cudaFuncAttributes attributes{};
    require_wide(cudaFuncGetAttributes(&attributes, kernel), "scatter_add");
    return attributes.localSizeBytes;
  };
  return local_bytes(light) <= local_bytes(unbounded) + harmless_spill_bytes ? light : unbounded;
}

int shared_memory_limit(int gpu) {
  int bytes = 0;
  require_wide(cudaDeviceGetAttribute(&bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, gpu),
               "scatter_add");
  return bytes;
}

void launch_wide_kernel(const Space& space, const std::string& label, const void* kernel,
                        void* arguments, const WideRequest& request) {
  constexpr int usual_shared_bytes = 48 << 10;
  const ExecutionSpace& instance = instance_of(space);
  const cudaStream_t stream = instance.cuda_stream();
  const std::lock_guard turn(launch_turn);
  if (request.shared_bytes > usual_shared_bytes) {
    // Always the most, since a recorded launch may need more than this one.
    require_wide(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                      shared_memory_limit(instance.cuda_device())),
                 label);
  }
  const WideShape shape = shape_for(kernel, request, label);
  std::uint64_t number = 0;
  Kokkos::Tools::beginParallelFor(label, Kokkos::Tools::Experimental::device_id(instance), &number);
  require_wide(cudaLaunchKernel(kernel, dim3(static_cast<unsigned>(shape.teams)),
                                dim3(shape.parts * Team::size), &arguments, request.shared_bytes, stream),
               label);
  Kokkos::Tools::endParallelFor(number);
}

}  // namespace pk::detail
