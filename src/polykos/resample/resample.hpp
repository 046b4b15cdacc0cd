#pragma once

#include <string>
#include <utility>
#include <vector>

#include <polykos/kernels/scalar.hpp>
#include <polykos/resample/detail/emit_chained.hpp>
#include <polykos/resample/detail/resample_kernels.hpp>

namespace pk {

/// Queues systematic resampling: `to(j)` becomes the item of `from` within whose share of the total
/// weight (j + offset) / n falls, for an offset in [0, 1). Only ancestors whose copies change
/// device are sent, and the host does not wait, except once between ranks. If no item has any
/// weight, `to` becomes a copy of `from`.
template <class T>
void resample(const Array<T>& to, const Array<T>& from, const Weights& weights,
              const Scalar<double>& offset) {
  using namespace detail;
  WeightsState& state = state_of(weights);
  ArrayState& target = state_of(to);
  state.begin_resampling(target, state_of(from), state_of(offset));
  GroupState& group = target.group_state();
  const std::string label = "resample " + to.name();

  const auto shard_on = [&](DeviceId device, Usage usage, std::vector<Access>& accesses) {
    const Interval rows = target.partition().rows_of(device);
    return ResamplingShard<T>{
        access<const WeightScale>(state.table(device), Usage::read, accesses),
        access<const double>(state_of(offset).region(device), Usage::read, accesses),
        to.size(),
        state.tiling(),
        rows,
        state.tiling().tiles_of(rows),
        access<T>(target.shards().own_region(device), usage, accesses)};
  };
  const auto spread = [&]<class Others>(DeviceId device, std::vector<Access> accesses,
                                        const Others& others) {
    const auto read = [&]<class U>(const Array<U>& array) {
      return access<const U>(state_of(array).shards().own_region(device), Usage::read, accesses);
    };
    const SpreadKernel<T, Others> kernel{shard_on(device, Usage::scatter, accesses), read(from),
                                         read(state.log_weights()), others};
    emit_chained(group, {device}, label, std::move(accesses), kernel.shard.tiles.size(), kernel);
  };
  if (group.size() == 1) return spread({}, {}, NoOtherDevices{});

  PerDevice<Inbox> inboxes(group.local_devices());
  for (const DeviceId device : group.local_ids()) inboxes[device] = state.inbox(target, device);
  for (const DeviceId device : group.local_ids()) {
    const Interval near = group.near(device);
    OtherDevices<T> others{Owners(target.partition(), near)};
    std::vector<Access> accesses;
    accesses.reserve(2 * near.size() + 8);
    for (const DeviceId other : group.near_ids(device)) {
      const Index k = other.index - near.begin;
      others.marks[k] = access<std::uint8_t>(inboxes[other].marks, Usage::scatter, accesses);
      others.values[k] = access<T>(inboxes[other].values, Usage::scatter, accesses);
    }
    others.outbox = state.outboxes().open(target, device, state.tiling().count(), accesses);
    spread(device, std::move(accesses), others);
  }
  state.outboxes().deliver(label, target, inboxes);
  for (const DeviceId device : group.local_ids()) {
    const Inbox& inbox = inboxes[device];
    std::vector<Access> accesses;
    const ExpandKernel<T> kernel{shard_on(device, Usage::write, accesses),
                                 access<std::uint8_t>(inbox.marks, Usage::write, accesses),
                                 access<const T>(inbox.values, Usage::read, accesses)};
    emit_chained(group, {device}, label + " (expand)", std::move(accesses),
                 kernel.shard.tiles.size(), kernel);
  }
}

}  // namespace pk
