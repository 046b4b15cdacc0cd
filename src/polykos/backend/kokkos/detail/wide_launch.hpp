#pragma once

#include <cstddef>
#include <string>

#include <polykos/backend/detail/atomics.hpp>
#include <polykos/backend/detail/wide_team.hpp>
#include <polykos/backend/kokkos/detail/grid_launch.hpp>
#include <polykos/backend/kokkos/detail/own_kernel.hpp>

// Teams that Kokkos's policies cannot give, so on a GPU these are kernels of our own: wide ones
// with more than 48 KiB of shared memory, and FixedTeams that have every register for their body.
namespace pk::detail {

struct WideRequest {
  /// The work, in FixedTeams. There may be fewer parts than that, so the body must loop.
  Index parts = 0;
  int shared_bytes = 0;
  int sms = 0;
  const int* stop_flag = nullptr;
};

/// Wide teams of one part.
template <class Body>
struct NarrowTeams {
  Body body;
  unsigned count;
  int shared_bytes;

  POLYKOS_FUNCTION void operator()(const Team& team) const {
    body(WideTeam{static_cast<unsigned>(team.rank()), count, static_cast<unsigned>(team.lane()),
                  Team::size, Team::size});
  }
};

#ifdef KOKKOS_ENABLE_CUDA

inline constexpr int most_wide_lanes = 1024;
/// Two leave each lane 32 registers. Only the GPUs for data centres hold that many.
#if defined(__CUDA_ARCH__) && \
    (__CUDA_ARCH__ == 750 || (__CUDA_ARCH__ > 800 && __CUDA_ARCH__ < 900) || __CUDA_ARCH__ > 1030)
inline constexpr int widest_teams_per_sm = 1;
#else
inline constexpr int widest_teams_per_sm = 2;
#endif

template <class Body>
struct WideArguments {
  const int* stop_flag;
  Body body;
};

template <class Body>
inline constexpr bool may_be_wide = sizeof(WideArguments<Body>) <= most_argument_bytes;

template <class Body>
__device__ __forceinline__ void run_wide_team(const WideArguments<Body>& arguments) {
  choose_marked_loads();
  if (arguments.stop_flag != nullptr && __ldg(arguments.stop_flag) != 0) return;
  arguments.body(WideTeam{blockIdx.x, gridDim.x, threadIdx.x, blockDim.x, Team::size});
}

template <class Body>
static __global__ void run_wide(const __grid_constant__ WideArguments<Body> arguments) {
  run_wide_team(arguments);
}

// No load moves above an atomic's branches, so only more threads put more loads in flight.
template <class Body>
static __global__ void __launch_bounds__(most_wide_lanes, widest_teams_per_sm)
    run_wide_lightly(const __grid_constant__ WideArguments<Body> arguments) {
  run_wide_team(arguments);
}

template <class Body>
static __global__ void __launch_bounds__(Team::size,
                                         lesser(Body::teams_per_sm, 4 * widest_teams_per_sm))
    run_bounded(const __grid_constant__ WideArguments<Body> arguments) {
  choose_marked_loads();
  if (arguments.stop_flag != nullptr && __ldg(arguments.stop_flag) != 0) return;
  arguments.body(Team(blockIdx.x, static_cast<int>(threadIdx.x)));
}

/// What each lane keeps outside its registers. It asks the current GPU.
std::size_t local_bytes_of(const void* kernel);
/// The light kernel, unless it spills much more. This depends on the compiled code alone.
const void* better_wide_kernel(const void* light, const void* unbounded);
void launch_wide_kernel(const Space& space, const std::string& label, const void* kernel,
                        void* arguments, const WideRequest& request);

#endif

/// The most shared memory that this body can have on the GPU with this CUDA ordinal.
template <class Body>
int wide_team_memory([[maybe_unused]] int gpu) {
#ifdef KOKKOS_ENABLE_CUDA
  if constexpr (may_be_wide<Body>) return most_shared_bytes(gpu);
#endif
  return Team::size > 1 ? most_team_memory : 0;
}

/// Queues `body(wide_team)`, unless the stop flag is set when the kernel starts.
template <class Body>
void launch_wide_teams(const Space& space, const std::string& label, const WideRequest& request,
                       const Body& body) {
  if (request.parts == 0) return;
#ifdef KOKKOS_ENABLE_CUDA
  if constexpr (may_be_wide<Body>) {
    static const void* const kernel =
        better_wide_kernel(reinterpret_cast<const void*>(&run_wide_lightly<Body>),
                           reinterpret_cast<const void*>(&run_wide<Body>));
    desul::ensure_cuda_lock_arrays_on_device();
    WideArguments<Body> arguments{request.stop_flag, body};
    launch_wide_kernel(space, label, kernel, &arguments, request);
  } else
#endif
  {
    constexpr Index teams_per_sm = 8;
    const Index teams = request.shared_bytes > 0
                            ? lesser(request.parts, teams_per_sm * greater(request.sms, 1))
                            : request.parts;
    launch_teams(instance_of(space), label, teams,
                 NarrowTeams<Body>{body, static_cast<unsigned>(teams), request.shared_bytes},
                 request.stop_flag);
  }
}

/// Whether `launch_bounded_teams` runs this body with hardly any local memory.
template <class Body>
bool fits_its_registers() {
#ifdef KOKKOS_ENABLE_CUDA
  if constexpr (may_be_wide<Body>) {
    static const std::size_t bytes =
        local_bytes_of(reinterpret_cast<const void*>(&run_bounded<Body>));
    return bytes <= 24;
  } else
#endif
  {
    return true;
  }
}

/// `launch_teams`, with so few registers that an SM holds `Body::teams_per_sm` teams.
template <class Body>
void launch_bounded_teams(const Space& space, const std::string& label, Index teams,
                          const Body& body, const int* stop_flag) {
  if (teams == 0) return;
#ifdef KOKKOS_ENABLE_CUDA
  if constexpr (may_be_wide<Body>) {
    desul::ensure_cuda_lock_arrays_on_device();
    WideArguments<Body> arguments{stop_flag, body};
    launch_wide_kernel(space, label, reinterpret_cast<const void*>(&run_bounded<Body>), &arguments,
                       {.parts = teams});
  } else
#endif
  {
    launch_teams(instance_of(space), label, teams, body, stop_flag);
  }
}

}  // namespace pk::detail
