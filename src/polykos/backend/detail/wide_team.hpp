#pragma once

#include <polykos/support/index.hpp>

namespace pk::detail {

/// The lanes of several FixedTeams, its parts, with one shared memory and one barrier.
struct WideTeam {
  unsigned rank = 0;
  /// How many the kernel has.
  unsigned count = 1;
  unsigned lane = 0;
  unsigned size = 1;
  unsigned part_size = 1;

  POLYKOS_FUNCTION unsigned parts() const { return size / part_size; }
  POLYKOS_FUNCTION unsigned part() const { return lane / part_size; }
  POLYKOS_FUNCTION int lane_in_part() const { return static_cast<int>(lane % part_size); }
};

}  // namespace pk::detail
