#pragma once

#include <cstddef>
#include <string>

#include <polykos/backend/detail/atomics.hpp>
#include <polykos/backend/launch_teams.hpp>

// Teams that keep their work on the chip: each may have all of an SM's shared memory, of which
// Kokkos gives a team only 48 KiB.
namespace pk {
namespace detail {

#ifdef KOKKOS_ENABLE_CUDA
template <class Body>
__global__ void __launch_bounds__(FixedTeam::size) resident_kernel(const Body body) {
  body(FixedTeam(blockIdx.x, static_cast<int>(threadIdx.x)));
}

void launch_resident_kernel(const ExecutionSpace& space, const std::string& label, Index teams,
                            int bytes, const void* kernel, void* body);
#endif

}  // namespace detail

/// The most bytes that a resident team may ask for, beside 6 KiB of `FixedTeam::shared`. It is 0
/// where a team has one lane.
int most_resident_bytes(const ExecutionSpace& space);

/// The bytes that the running team asked for, with unspecified values and aligned for any number.
POLYKOS_FUNCTION std::byte* resident_memory() {
  return reinterpret_cast<std::byte*>(detail::team_memory());
}

/// Like `launch_teams`, for teams that each have so many bytes of `resident_memory()`.
template <class Body>
void launch_resident_teams(const ExecutionSpace& space, const std::string& label, Index teams,
                           [[maybe_unused]] int bytes, Body body) {
#ifdef KOKKOS_ENABLE_CUDA
  detail::launch_resident_kernel(space, label, teams, bytes,
                                 reinterpret_cast<const void*>(detail::resident_kernel<Body>),
                                 &body);
#else
  launch_teams(space, label, teams, body);
#endif
}

}  // namespace pk
