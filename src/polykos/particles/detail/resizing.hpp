#pragma once

#include <string>
#include <vector>

#include <polykos/particles/detail/migration.hpp>

// The calls that change how many rows an array has.
namespace pk::detail {

void resize(ArrayState& array, Index rows);
void reserve(ArrayState& array, Index rows);
/// Keeps its values.
void change_halo(ArrayState& array, Halo halo);

/// How many rows each item of a kernel yields, and then where they go.
class RowCounts {
 public:
  /// Every device has the items that it owns in `partition`, within `items`.
  RowCounts(const Group& group, std::string label, const Partition& partition, Interval items);

  const std::string& label() const { return label_; }
  Interval items_on(DeviceId device) const {
    return partition_.rows_of(device).intersection(items_);
  }
  /// An Index for each of those items: first its count, and after `add_up` its first row's place
  /// among its device's.
  const Region& offsets_on(DeviceId device) const { return offsets_[device]; }
  /// Waits for the counts.
  void add_up();
  Index total() const { return starts_.back(); }

  /// For counts of 0 or 1: makes each array of `to` those rows of its partner in `from`.
  void select(Arrays to, Arrays from) const;

  /// Secures the memory to append the rows to these arrays, which `outbox` then gives.
  void prepare_append(Arrays to);
  const Region& outbox(std::size_t array, DeviceId device) const {
    return outboxes_[array][device];
  }
  void append() const;

 private:
  Index rows_from(DeviceId device) const {
    return starts_[device.index + 1] - starts_[device.index];
  }

  Group group_;
  GroupState& state_;
  std::string label_;
  Partition partition_;
  Interval items_;
  Regions offsets_;
  std::vector<Index> starts_;
  std::vector<Reshaping> grown_;
  std::vector<Regions> outboxes_;
  Regions rooms_;
};

/// These throw UsageError for arrays that the call cannot take.
void require_selectable(Arrays to, Arrays from, std::string_view call);
void require_appendable(const Group& group, Arrays to);

}  // namespace pk::detail
