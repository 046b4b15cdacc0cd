#pragma once

#include <vector>

#include <polykos/exchange/detail/scatter_kernels.hpp>
#include <polykos/exchange/detail/team_sums.hpp>
#include <polykos/kernels/detail/launch.hpp>

namespace pk::detail {

/// Where each device keeps its sums for one launch, and how they reach the rows' owners.
class ScatterPlan {
 public:
  /// Queues the clearing of the sums, and points the launch's adding views at them.
  explicit ScatterPlan(Launch& launch);

  /// Points them at as many sums as fit in `bytes` of a team's shared memory, and are worth it for
  /// a device that runs so many items.
  TeamSums share(DeviceId device, int bytes, Index items) const;
  /// Call after the launch's kernels. Queues the copies, the merging and the last addition.
  void deliver() const;

 private:
  /// Sums for other devices' rows, on their way. `rows` are numbered as the sender has them.
  struct Delivery {
    DeviceId from;
    Interval rows;
    DeviceId to;
    Index inbox_row = 0;
  };

  /// Some rows of an inbox, and what `emit_merge` needs to know about them.
  struct Merge {
    Interval inbox_rows;
    Interval rows;
    Region listed{};
  };

  struct Holder {
    Interval own;
    /// The rows that the view reaches directly. The ghosts' sums follow theirs.
    Interval reach;
    Index ghosts = 0;
    Region values;
    std::vector<Merge> merges{};
    RowSums sums{};
    Region inbox{};
    Index inbox_rows = 0;
  };

  struct Target {
    Launch::Use* use = nullptr;
    RowSums layout;
    PerDevice<Holder> holders;
    /// Those with an end on this rank.
    std::vector<Delivery> deliveries{};
  };

  Target target_of(Launch::Use& use) const;
  void plan_anywhere(Target& target) const;
  void plan_halos(Target& target) const;
  void plan_ghosts(Target& target) const;
  void place(DeviceId device);
  std::vector<Transfer> transfers_of(const Target& target) const;
  void merge_from_afar(const std::string& label, const Target& target) const;

  GroupState& group_;
  std::string label_;
  std::vector<Target> targets_;
};

/// Blocks that a FixedTeam can stand in for. They are never anchored.
Grid scatter_grid(GridWork work, int sms);

/// Throws UsageError unless the three arrays fit together.
void scatter_rows(ArrayState& to, const ArrayState& values, const ArrayState& indices,
                  bool is_real);

}  // namespace pk::detail
