#pragma once

#include <algorithm>
#include <vector>

#include <polykos/backend/kokkos/detail/block_launch.hpp>
#include <polykos/stencil/detail/call.hpp>
#include <polykos/stencil/detail/resident_kernel.hpp>
#include <polykos/stencil/detail/single_kernel.hpp>
#include <polykos/stencil/detail/streaming_kernel.hpp>
#include <polykos/stencil/detail/tile_shapes.hpp>

// The kernels that a rule is compiled into.
namespace pk::detail {

template <class Problem>
constexpr bool is_valid_stencil() {
  constexpr bool has_rank = Problem::rank == 2 || Problem::rank == 3;
  constexpr bool has_radius = Problem::radius >= 1 && Problem::radius <= largest_radius;
  static_assert(has_rank, "a stencil's fields have rank 2 or 3");
  static_assert(has_radius, "a stencil's radius is 1 to 4");
  static_assert(Problem::is_in_order(),
                "a stencil takes the fields that change, at least one, and then its coefficients");
  if constexpr (has_rank && has_radius && Problem::is_in_order()) {
    constexpr bool fits =
        Problem::returns_value() || Problem::sets_values(typename Problem::Changing{});
    static_assert(fits,
                  "a stencil's rule is const, and takes a pk::Window<T, Rank> of each field and "
                  "coefficient; it returns the next value or, after the windows, takes a T& for "
                  "each field that changes");
    return fits;
  } else {
    return false;
  }
}

template <class Problem, bool HasPatches>
struct TilesFor {
  POLYKOS_FUNCTION static constexpr TileShape shape() {
    return HasPatches ? best_tile(Problem::rank, Problem::radius, Problem::cell_bytes)
                      : tile_without_patches(Problem::rank, Problem::radius);
  }
};

template <class Kernel, class Problem>
Work bind_pass(const void* rule, const PassLaunch& kernel) {
  using Rule = decltype(Problem::rule);
  Problem problem{
      kernel.pass, {}, kernel.launch.bind(*static_cast<const Rule*>(rule), kernel.segment)};
  std::copy(kernel.fields.begin(), kernel.fields.end(), problem.fields);
  const BlockRequest request{kernel.pass.blocks, kernel.pass.shared_bytes, kernel.stop_flag};
  return [label = kernel.launch.label(), request, problem](const Space& space) {
    launch_blocks<Kernel>(space, label, request, problem);
  };
}

template <class Problem>
constexpr KernelShape shape_of_kernel(const TileShape& tile, bool is_fused) {
  return {tile,    Problem::rank, Problem::radius, Problem::bytes_before(1), Problem::cell_bytes,
          is_fused};
}

template <class Problem, bool HasPatches>
void add_fused_kernel(std::vector<StencilKernel>& kernels) {
  using Tiles = TilesFor<Problem, HasPatches>;
  constexpr KernelShape shape = shape_of_kernel<Problem>(Tiles::shape(), true);
  if constexpr (shape.tile.is_resident) {
    kernels.push_back({shape, true, &bind_pass<ResidentTile<Problem, Tiles>, Problem>});
  } else if constexpr (shape.tile.depth > 0 && shape.deepest(largest_shared_bytes) > 1) {
    kernels.push_back({shape, true, &bind_pass<StreamingTile<Problem, Tiles>, Problem>});
  }
}

template <class Problem, bool IsPeriodic>
void add_single_kernel(std::vector<StencilKernel>& kernels) {
  using Kernel = SingleStep<Problem, IsPeriodic>;
  kernels.push_back(
      {shape_of_kernel<Problem>(Kernel::shape(), false), IsPeriodic, &bind_pass<Kernel, Problem>});
}

template <class Problem>
std::vector<StencilKernel> compiled_kernels() {
  std::vector<StencilKernel> kernels;
  add_fused_kernel<Problem, true>(kernels);
  add_fused_kernel<Problem, false>(kernels);
  add_single_kernel<Problem, false>(kernels);
  add_single_kernel<Problem, true>(kernels);
  return kernels;
}

}  // namespace pk::detail
