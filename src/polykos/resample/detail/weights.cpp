#include <fmt/format.h>

#include <utility>

#include <polykos/resample/weights.hpp>

namespace pk::detail {

WeightsState::WeightsState(Array<double> log_weights)
    : log_weights_(std::move(log_weights)),
      tiling_(Tiling::of(state_of(log_weights_).partition().rule(), 1)),
      table_(log_weights_.group(), log_weights_.name() + " table",
             Index{sizeof(WeightScale) / sizeof(double)} + tiling_.count() + 1, sizeof(double)),
      marks_(table_.group_state().local_devices()),
      pinned_values_(table_.group_state().local_devices()) {}

void WeightsState::begin_resampling(ArrayState& to, const ArrayState& from,
                                    const ReplicatedState& offset) {
  const ArrayState& weights = state_of(log_weights_);
  weights.require_same_group(to, "resample");
  weights.require_same_group(from, "resample");
  weights.require_same_group(offset, "resample");
  if (&to == &from) {
    throw UsageError(
        fmt::format("resample cannot write '{}' while it reads it; use a second array", to.name()));
  }
  if (to.partition() != weights.partition() || from.partition() != weights.partition()) {
    throw UsageError(fmt::format("resample: '{}', '{}' and '{}' need the same size and split",
                                 to.name(), from.name(), weights.name()));
  }
  if (!is_weighed_) {
    throw UsageError(
        fmt::format("resample: '{}' has no values yet; call pk::weigh first", weights.name()));
  }
  to.group_state().note(
      {"resample",
       {to.as_argument(), from.as_argument(), weights.as_argument(), offset.as_argument()}});
  to.mark_written();
}

Inbox WeightsState::inbox(const ArrayState& to, DeviceId device) {
  GroupState& group = to.group_state();
  const Region shard = to.shards().own_region(device);
  const Place place{device, !group.router().is_reachable_by_all(device)};
  const Index items = to.partition().rows_of(device).size();
  BufferPtr& marks = marks_[device];
  if (group.grow(marks, place, items, log_weights_.name() + " marks")) {
    // Once, and not as part of a step that is being recorded.
    group.executor().issue(zero_operation({device}, whole(marks)));
  }
  if (!place.pinned) return {whole(marks), shard};
  BufferPtr& values = pinned_values_[device];
  group.grow(values, place, shard.size(), log_weights_.name() + " inbox");
  return {whole(marks), whole(values)};
}

}  // namespace pk::detail
