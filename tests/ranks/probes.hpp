#pragma once

#include <cstdint>
#include <functional>

#include <polykos/runtime/group.hpp>

#include "ranks/simulated_ranks.hpp"

// Work whose cost is measured on simulated ranks. Each has a size for a job of `scale` ranks, and a
// digest that does not depend on the group.
namespace pk::test {

struct Probed {
  std::uint64_t digest = 0;
  Cost cost{};
  /// Of the calling thread's CPU.
  double seconds = 0;
};

using GroupMaker = std::function<Group(const Ranks&)>;
using Probe = Probed (*)(const Group& group, int scale);

Probed probe_reduction(const Group& group, int scale);
Probed probe_scan(const Group& group, int scale);
/// One step of the particle filter, whose weights are nearly even.
Probed probe_filter_step(const Group& group, int scale);
/// One step of `heat`, on so few cells that the time is the library's own.
Probed probe_heat_step(const Group& group, int scale);
/// The same for a cube of 4 x 4 x 4 cells a rank.
Probed probe_heat_step_on_boxes(const Group& group, int scale);

/// What all ranks send for one exchange of a cube's halo of width 1, with its edges and corners.
Index halo_cells_on_ranks(Index side, bool has_boxes, int ranks, const GroupMaker& make_group);

/// The most that any rank has of each cost. Throws std::runtime_error unless every rank has the
/// digest of one device. `busiest` gets a rank that sends the most messages.
Cost cost_on_ranks(Probe probe, int ranks, const GroupMaker& make_group, int* busiest = nullptr);
/// The busiest rank's seconds for each count: the median of runs on its own. The counts take turns,
/// so that the machine's other work slows them alike.
std::vector<double> seconds_on_ranks(Probe probe, const std::vector<int>& counts,
                                     const GroupMaker& make_group);

}  // namespace pk::test
