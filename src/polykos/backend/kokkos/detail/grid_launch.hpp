#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <polykos/backend/detail/grid.hpp>
#include <polykos/backend/launch_teams.hpp>

// Runs a user's functor over a grid. On a GPU this is a kernel of our own on the Kokkos instance's
// stream, because Kokkos's policies choose the block themselves and take a microsecond longer.
namespace pk::detail {

POLYKOS_BEGIN_ANY_INDEX_TYPE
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
POLYKOS_END_ANY_INDEX_TYPE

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
  /// False where the launch may become part of a graph.
  bool is_direct = false;
};

#ifdef KOKKOS_ENABLE_CUDA

/// The functor is an argument of its own, so that a launch need not copy it.
struct GridArguments {
  Grid grid;
  const int* stop_flag;
  bool is_left;
};

/// What a kernel knows at compile time. `any` serves every grid that is not anchored, and may start
/// before the kernel ahead of it has ended. In `masked`, fields ignore the rows that they lack.
enum class GridKind { any, right, left, anchored, masked };

/// The most bytes that a kernel's arguments may have.
inline constexpr std::size_t most_argument_bytes = CUDART_VERSION >= 12010 ? 32764 : 4096;

template <int Rank, GridKind Kind, class Functor>
__device__ __forceinline__ void run_own_items(const GridArguments& arguments,
                                              const Functor& functor) {
#if __CUDA_ARCH__ >= 900
  if constexpr (Kind == GridKind::any) cudaGridDependencySynchronize();
#endif
  const bool is_idle = Kind == GridKind::masked ? !masks_rows() || blockIdx.z != 0 : marks_loads();
  if (is_idle || (arguments.stop_flag != nullptr && *arguments.stop_flag != 0)) return;
  constexpr bool is_general = Kind == GridKind::any || Kind == GridKind::masked;
  constexpr bool is_narrow = !is_general && (Rank > 1 || Kind != GridKind::anchored);
  const bool is_left = is_general ? arguments.is_left : Kind == GridKind::left;
  arguments.grid.template run_thread<Rank, Kind == GridKind::anchored, is_narrow>(
      blockIdx.x, threadIdx.x, threadIdx.y, threadIdx.z, InDimensions<Functor>{functor, is_left});
}

template <int Rank, GridKind Kind, class Functor>
static __global__ void run_grid(const __grid_constant__ GridArguments arguments,
                                const __grid_constant__ Functor functor) {
  run_own_items<Rank, Kind>(arguments, functor);
}

// The bounds leave a stencil 40 registers, enough to load all its rows at once.
template <class Functor>
static __global__ void __launch_bounds__(256, 6)
    run_stencil(const __grid_constant__ GridArguments arguments,
                const __grid_constant__ Functor functor) {
  run_own_items<2, GridKind::anchored>(arguments, functor);
}

struct CompiledGrid {
  CompiledGrid(const void* function, GridKind kind);

  const void* entry;
  /// Whether it has so few registers that an SM holds all the threads that it can.
  bool is_light = false;
  bool may_start_early = false;
  unsigned layers = 1;
  /// On each GPU, from its first launch there.
  mutable std::vector<std::atomic<cudaFunction_t>> loaded;
};

template <int Rank, GridKind Kind, class Functor>
const CompiledGrid& compiled_grid() {
  if constexpr (Rank == 2 && Kind == GridKind::anchored) {
    static const CompiledGrid kernel(reinterpret_cast<const void*>(&run_stencil<Functor>), Kind);
    return kernel;
  } else {
    static const CompiledGrid kernel(reinterpret_cast<const void*>(&run_grid<Rank, Kind, Functor>),
                                     Kind);
    return kernel;
  }
}

/// The choice depends on the whole launch and on registers alone. It may lift the anchors.
template <int Rank, class Functor>
const CompiledGrid& kernel_for(GridRequest& request) {
  GridWork& work = request.work;
  if constexpr (Rank < 3) {
    constexpr GridKind judged = Rank == 1 ? GridKind::anchored : GridKind::right;
    work.is_anchored = work.is_anchored && compiled_grid<Rank, judged, Functor>().is_light;
    if (work.is_anchored) return compiled_grid<Rank, GridKind::anchored, Functor>();
  }
  if (work.is_small || !work.is_narrow) return compiled_grid<Rank, GridKind::any, Functor>();
  if constexpr (Rank > 1) {
    if (request.is_left) return compiled_grid<Rank, GridKind::left, Functor>();
  }
  return compiled_grid<Rank, GridKind::right, Functor>();
}

void launch_compiled(const Space& space, const std::string& label, const CompiledGrid& kernel,
                     const GridRequest& request, const void* functor);

template <class Functor>
void launch_on_gpu(const Space& space, const std::string& label, const CompiledGrid& kernel,
                   const GridRequest& request, const Functor& functor) {
  // Kokkos's atomics on large types need it, once in each translation unit.
  desul::ensure_cuda_lock_arrays_on_device();
  launch_compiled(space, label, kernel, request, std::addressof(functor));
}

#endif

/// Queues `functor(indices...)` for each item, unless the stop flag is set when the kernel starts.
template <int Rank, bool IsMasked = false, class Functor>
void launch_grid(const Space& space, const std::string& label, GridRequest request,
                 const Functor& functor) {
  if (request.work.items() == 0) return;
#ifdef KOKKOS_ENABLE_CUDA
  // Kokkos has ways to pass a functor that is too large for a kernel's arguments.
  constexpr bool fits = sizeof(std::pair<GridArguments, Functor>) <= most_argument_bytes;
  static_assert(fits || !IsMasked, "this kernel captures too much for pk::everywhere");
  if constexpr (IsMasked) {
    request.work.is_anchored = false;
    launch_on_gpu(space, label, compiled_grid<Rank, GridKind::masked, Functor>(), request, functor);
  } else if constexpr (fits) {
    launch_on_gpu(space, label, kernel_for<Rank, Functor>(request), request, functor);
  } else
#endif
  {
    const Grid grid(request.work, usual_block(request.work, request.sms, Block::anchored_width));
    launch_teams(instance_of(space), label, grid.blocks(),
                 GridOfTeams<Rank, Functor>{functor, grid, request.is_left}, request.stop_flag);
  }
}

}  // namespace pk::detail
