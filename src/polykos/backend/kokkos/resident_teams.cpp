#include <polykos/backend/kokkos/detail/own_kernel.hpp>
#include <polykos/backend/resident_teams.hpp>

namespace pk {

#ifdef KOKKOS_ENABLE_CUDA
int most_resident_bytes(const ExecutionSpace& space) {
  constexpr int for_fixed_team = 6 << 10;
  return detail::most_shared_bytes(space.cuda_device()) - for_fixed_team;
}

void detail::launch_resident_kernel(const ExecutionSpace& space, const std::string& label,
                                    Index teams, int bytes, const void* kernel, void* body) {
  if (teams == 0) return;
  allow_shared_memory(label, kernel, most_resident_bytes(space));
  const LaunchShape shape{dim3(static_cast<unsigned>(teams)), dim3(FixedTeam::size),
                          static_cast<std::size_t>(bytes)};
  launch_own_kernel(space, label, loaded_kernel(label, kernel), shape, &body);
}
#else
int most_resident_bytes(const ExecutionSpace& /*space*/) {
  return FixedTeam::size > 1 ? detail::lanes::fibres_memory_bytes : 0;
}
#endif

}  // namespace pk
