#include <cstring>
#include <map>
#include <utility>

#include <polykos/resample/detail/outboxes.hpp>

namespace pk::detail {
namespace {

/// A message is a list of positions, each followed by its value.
struct Delivery {
  const GroupState* group;
  Partition partition;
  std::size_t value_bytes;
  PerDevice<Inbox> inboxes;
  std::vector<Outbox> outboxes{};

  void operator()() const {
    std::map<int, Ranks::Bytes> lists;
    for (const Outbox& outbox : outboxes) {
      for (std::size_t k = 0; k < *outbox.count; ++k) {
        Ranks::Bytes& list = lists[group->rank_of(partition.owner_of(outbox.positions[k]))];
        const auto* position = reinterpret_cast<const std::byte*>(outbox.positions + k);
        const std::byte* value = outbox.values + k * value_bytes;
        list.insert(list.end(), position, position + sizeof(Index));
        list.insert(list.end(), value, value + value_bytes);
      }
    }
    for (const auto& [sender, list] : group->ranks().exchange({lists.begin(), lists.end()})) {
      for (std::size_t next = 0; next < list.size(); next += sizeof(Index) + value_bytes) {
        Index position = 0;
        std::memcpy(&position, &list[next], sizeof(Index));
        const DeviceId owner = partition.owner_of(position);
        const Index at = position - partition.rows_of(owner).begin;
        inboxes[owner].marks.data()[at] = std::byte{1};
        std::memcpy(inboxes[owner].values.data() + at * value_bytes, &list[next + sizeof(Index)],
                    value_bytes);
      }
    }
  }
};

}  // namespace

Outbox Outboxes::open(const ArrayState& array, DeviceId device, Index spare,
                      std::vector<Access>& accesses) {
  GroupState& group = array.group_state();
  if (group.is_compact()) return {};
  boxes_.resize(group.local_ids().size());
  Box& box = boxes_[device.index - group.first_local().index];
  const auto grow = [&](BufferPtr& buffer, bool pinned, Index bytes) {
    group.grow(buffer, {device, pinned}, bytes, array.name() + " outbox");
  };
  const Index capacity = array.partition().rows_of(device).size() + spare;
  grow(box.count, false, sizeof(AtomicWord));
  grow(box.pinned_count, true, sizeof(AtomicWord));
  grow(box.positions, true, capacity * Index{sizeof(Index)});
  grow(box.values, true, capacity * array.row_bytes());
  group.emit(zero_operation({device}, whole(box.count)));
  return {access<AtomicWord>(whole(box.count), Usage::write, accesses),
          access<Index>(whole(box.positions), Usage::write, accesses),
          access<std::byte>(whole(box.values), Usage::write, accesses)};
}

void Outboxes::deliver(const std::string& label, const ArrayState& array,
                       const PerDevice<Inbox>& inboxes) const {
  GroupState& group = array.group_state();
  if (group.is_compact()) return;
  Delivery delivery{&group, array.partition(), static_cast<std::size_t>(array.row_bytes()),
                    inboxes};
  std::vector<Access> accesses;
  for (const DeviceId device : group.local_ids()) {
    const Box& box = boxes_[device.index - group.first_local().index];
    group.emit(copy_operation({device}, label, whole(box.pinned_count), whole(box.count)));
    delivery.outboxes.push_back({access<AtomicWord>(whole(box.pinned_count), Usage::read, accesses),
                                 access<Index>(whole(box.positions), Usage::read, accesses),
                                 access<std::byte>(whole(box.values), Usage::read, accesses)});
    accesses.push_back({inboxes[device].marks, Usage::write});
    accesses.push_back({inboxes[device].values, Usage::write});
  }
  group.emit({{group.first_local()}, label, std::move(accesses), HostWork{std::move(delivery)}});
}

}  // namespace pk::detail
