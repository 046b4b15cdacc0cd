#pragma once

#include <cstddef>
#include <string>
#include <utility>

#include <polykos/backend/detail/grid.hpp>
#include <polykos/backend/launch_teams.hpp>

// Runs a user's functor over a grid. On a GPU this is a kernel of our own on the Kokkos instance's
// stream, because Kokkos's policies choose the block themselves and take a microsecond longer.
namespace pk::detail {

/// Passes indices in the order of the axes on, in the order of the dimensions.
template <class Functor>
struct InDimensions {
  const Functor& functor;
  bool is_left;

  template <int Rank>
  POLYKOS_FUNCTION void operator()(const Index (&at)[Rank]) const {
    call(at, std::make_index_sequence<Rank>{});
  }

  template <int Rank, std::size_t... Dimension>
  POLYKOS_FUNCTION void call(const Index (&at)[Rank], std::index_sequence<Dimension...>) const {
    functor(Index{is_left ? +at[Dimension] : +at[Rank - 1 - Dimension]}...);
  }
};

/// Lets teams stand in for a grid's blocks.
template <int Rank, class Functor>
struct GridOfTeams {
  Functor functor;
  Grid grid;
  bool is_left;

  POLYKOS_FUNCTION void operator()(const Team& team) const {
    grid.run_threads<Rank>(static_cast<unsigned>(team.rank()), team.lane(), Team::size,
                           InDimensions<Functor>{functor, is_left});
  }
};

struct GridRequest {
  GridWork work;
  bool is_left = false;
  int sms = 0;
  const int* stop_flag = nullptr;
};

#ifdef KOKKOS_ENABLE_CUDA

template <class Functor>
struct GridArguments {
  Grid grid;
  const int* stop_flag;
  bool is_left;
  Functor functor;
};

/// What a kernel knows at compile time. `any` serves every grid that is not anchored.
enum class GridKind { any, right, left, anchored };

template <int Rank, GridKind Kind, class Functor>
static __global__ void run_grid(const __grid_constant__ GridArguments<Functor> arguments) {
  if (arguments.stop_flag != nullptr && __ldg(arguments.stop_flag) != 0) return;
  constexpr bool is_narrow = Rank > 1 && Kind != GridKind::any;
  const bool is_left = Kind == GridKind::any ? arguments.is_left : Kind == GridKind::left;
  arguments.grid.template run_thread<Rank, Kind == GridKind::anchored, is_narrow>(
      blockIdx.x, threadIdx.x, threadIdx.y, threadIdx.z,
      InDimensions<Functor>{arguments.functor, is_left});
}

template <int Rank, GridKind Kind, class Functor>
const void* grid_kernel() {
  return reinterpret_cast<const void*>(&run_grid<Rank, Kind, Functor>);
}

/// Whether a body is so short that one item's loads leave the memory idle.
bool is_light(const void* kernel, int rank);
/// Sets `grid`, which lies within `arguments`, and launches.
void launch_compiled(const Space& space, const std::string& label, const void* kernel,
                     void* arguments, Grid& grid, const GridRequest& request);

template <int Rank, class Functor>
void launch_on_gpu(const Space& space, const std::string& label, GridRequest request,
                   const Functor& functor) {
  const void* kernel = grid_kernel<Rank, GridKind::any, Functor>();
  if constexpr (Rank > 1) {
    if (request.work.is_narrow) {
      kernel = request.is_left ? grid_kernel<Rank, GridKind::left, Functor>()
                               : grid_kernel<Rank, GridKind::right, Functor>();
    }
  }
  if constexpr (Rank < 3) {
    if (request.work.is_anchored) {
      static const bool gains = is_light(kernel, Rank);
      request.work.is_anchored = gains;
      if (gains) kernel = grid_kernel<Rank, GridKind::anchored, Functor>();
    }
  }
  // Kokkos's atomics on large types need it, once in each translation unit.
  desul::ensure_cuda_lock_arrays_on_device();
  GridArguments<Functor> arguments{{}, request.stop_flag, request.is_left, functor};
  launch_compiled(space, label, kernel, &arguments, arguments.grid, request);
}

#endif

/// Queues `functor(indices...)` for each item, unless the stop flag is set when the kernel starts.
template <int Rank, class Functor>
void launch_grid(const Space& space, const std::string& label, const GridRequest& request,
                 const Functor& functor) {
  if (request.work.items() == 0) return;
#ifdef KOKKOS_ENABLE_CUDA
  // Kokkos has ways to pass a functor that is too large for a kernel's arguments.
  if constexpr (sizeof(GridArguments<Functor>) <= 4096) {
    launch_on_gpu<Rank>(space, label, request, functor);
  } else
#endif
  {
    const Grid grid(request.work, usual_block(request.work, request.sms, Block::anchored_width));
    launch_teams(instance_of(space), label, grid.blocks(),
                 GridOfTeams<Rank, Functor>{functor, grid, request.is_left}, request.stop_flag);
  }
}

}  // namespace pk::detail
