#pragma once

#include <memory>

#include "baselines/common/rival.hpp"

namespace pk::bench {

/// The cavity example, built on Kokkos alone. A call is one time step.
class CavityRival : public Rival {
 public:
  virtual double kinetic_energy() const = 0;
};

std::shared_ptr<CavityRival> make_kokkos_cavity(int cells);

}  // namespace pk::bench
