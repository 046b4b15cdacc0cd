#pragma once

#include <Kokkos_Core.hpp>

#include "harness/cuda_check.hpp"

namespace pk::bench {

/// Implements a rival's wait with Kokkos's default instance. Kokkos must be initialised.
template <class Interface>
class OnKokkos : public Interface {
 protected:
  const Kokkos::DefaultExecutionSpace& space() const { return space_; }

 private:
  void wait() final {
    space_.fence("rival::wait");
    check_cuda(cudaGetLastError(), "a Kokkos launch");  // Release builds of Kokkos do not look.
  }

  Kokkos::DefaultExecutionSpace space_;
};

}  // namespace pk::bench
