#include <cstdint>
#include <mutex>

#include <polykos/backend/resident_teams.hpp>
#include <polykos/support/error.hpp>

namespace pk {

#ifdef KOKKOS_ENABLE_CUDA
int most_resident_bytes(const ExecutionSpace& space) {
  constexpr int for_fixed_team = 6 << 10;
  int bytes = for_fixed_team;
  cudaDeviceGetAttribute(&bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, space.cuda_device());
  return bytes - for_fixed_team;
}

void detail::launch_resident_kernel(const ExecutionSpace& space, const std::string& label,
                                    Index teams, int bytes, const void* kernel, void* body) {
  if (teams == 0) return;
  const std::lock_guard turn(launch_turn);
  const cudaStream_t stream = space.cuda_stream();
  std::uint64_t number = 0;
  Kokkos::Tools::beginParallelFor(label, Kokkos::Tools::Experimental::device_id(space), &number);
  cudaError_t status = cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                            most_resident_bytes(space));
  if (status == cudaSuccess) {
    status = cudaLaunchKernel(kernel, dim3(static_cast<unsigned>(teams)), dim3(FixedTeam::size),
                              &body, static_cast<std::size_t>(bytes), stream);
  }
  Kokkos::Tools::endParallelFor(number);
  if (status == cudaSuccess) return;
  cudaGetLastError();
  throw DeviceError("kernel '" + label + "' cannot be launched: " + cudaGetErrorString(status));
}
#else
int most_resident_bytes(const ExecutionSpace& /*space*/) {
  return FixedTeam::size > 1 ? detail::lanes::fibres_memory_bytes : 0;
}
#endif

}  // namespace pk
