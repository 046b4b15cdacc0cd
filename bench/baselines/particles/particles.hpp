#pragma once

#include <cstdint>
#include <memory>

#include "baselines/common/rival.hpp"
#include "examples/particles/lennard_jones_model.hpp"

namespace pk::bench {

POLYKOS_FUNCTION std::uint32_t unsorted_key(Index i) {
  return static_cast<std::uint32_t>(Random(3, 0, i).bits());
}

/// Summed over the rows, it changes if any pair is out of place.
POLYKOS_FUNCTION std::uint64_t pair_digest(Index row, std::uint32_t key, std::uint32_t value) {
  return (2 * static_cast<std::uint64_t>(row) + 1) * (std::uint64_t{key} << 27 ^ value);
}

/// Sorts the pairs (unsorted_key(i), i).
class SortRival : public Rival {
 public:
  /// Writes them anew, and waits.
  virtual void unsort() = 0;
  virtual std::uint64_t digest() = 0;
};

std::shared_ptr<SortRival> make_cub_sort(Index pairs);

/// A call takes the steps that one set of lists lasts, and makes the next.
class DynamicsRival : public Rival {
 public:
  virtual double energy() = 0;
};

std::shared_ptr<DynamicsRival> make_kokkos_dynamics(const md::Model& model);

}  // namespace pk::bench
