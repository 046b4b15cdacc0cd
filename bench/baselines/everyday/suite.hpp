#pragma once

#include "baselines/everyday/grid_kernels.hpp"
#include "baselines/everyday/particle_kernels.hpp"
#include "baselines/everyday/vector_kernels.hpp"

namespace pk::bench::everyday {

/// Calls `visit(kernel)` for each.
template <class Visit>
void for_each_kernel(const Visit& visit) {
  const auto all = [&](auto... kernels) { (visit(kernels), ...); };
  all(Star7{}, Star25{}, Blur{}, SumOfCube{}, LatticeBoltzmann{}, Weno5{}, EscapeTime{},
      FiniteVolume{}, Tracers{}, ColumnSweep{}, RowSums{}, AllPairs{}, ParticlePush{},
      NeighbourList{}, CsrProduct{}, RowTranspose{}, SmallProducts{}, Reactions{}, TeamScratch{},
      TeamProduct{}, Triad{}, Dot{}, Polynomial{}, TableLookUp{}, RateLaw{}, Offsets{},
      SmallLaunch{}, SmallSum{});
}

}  // namespace pk::bench::everyday
