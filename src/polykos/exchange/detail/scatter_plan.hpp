#pragma once

#include <vector>

#include <polykos/exchange/detail/scatter_kernels.hpp>
#include <polykos/kernels/detail/launch.hpp>

namespace pk::detail {

/// The small sums that each team keeps in shared memory, and where it hands them in.
struct TeamSums {
  struct Target {
    AtomicWord* sums = nullptr;
    int first_word = 0;
    int words = 0;
    bool is_real = false;
  };
  static constexpr int most = 4;
  Target targets[most];
  int count = 0;
  int words = 0;
};

/// Where each device keeps its sums for one launch, and how they reach the rows' owners.
class ScatterPlan {
 public:
  /// Queues the clearing of the sums, and points the launch's adding views at them.
  ScatterPlan(Launch& launch, bool has_team_memory);

  const TeamSums& team_sums(DeviceId device) const { return team_sums_[device.index]; }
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

    Index inbox_rows() const { return merges.empty() ? 0 : merges.back().inbox_rows.end; }
  };

  struct Target {
    Launch::Use* use = nullptr;
    RowSums layout;
    std::vector<Holder> holders{};
    std::vector<Delivery> deliveries{};
  };

  Target target_of(Launch::Use& use) const;
  static void plan_anywhere(Target& target);
  static void plan_halos(Target& target);
  void plan_ghosts(Target& target) const;
  void place(DeviceId device, bool has_team_memory);

  GroupState& group_;
  std::string label_;
  std::vector<Target> targets_;
  std::vector<TeamSums> team_sums_;
};

/// Throws UsageError unless the three arrays fit together.
void scatter_rows(ArrayState& to, const ArrayState& values, const ArrayState& indices,
                  bool is_real);

}  // namespace pk::detail
