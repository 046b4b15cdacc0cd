#include <map>
#include <vector>

#include <polykos/exchange/detail/box_moves.hpp>
#include <polykos/exchange/exchange.hpp>

namespace pk::detail {

Box slab_of(const ArrayState& array, Index first, Index end) {
  Box box = box_of(array.extents(), array.name(), array.shape().rank);
  box.along[0] = {first, end};
  return box;
}

Region pack_box(const std::string& label, const ArrayState& from, DeviceId device, const Box& box,
                const Region& room) {
  Region packed = room.part(0, box.size() * from.element_bytes());
  const BoxPlace source = from.shards().place(device, box);
  from.group_state().emit(
      box_operation({device, Lane::download}, label, packed, source.region,
                    box_copy(box, c_order_strides(box), source.strides, from.element_bytes())));
  return packed;
}

void unpack_box(const std::string& label, const ArrayState& to, DeviceId device, const Box& box,
                const Region& packed) {
  const BoxPlace target = to.shards().place(device, box);
  to.group_state().emit(
      box_operation({device, Lane::upload}, label, target.region, packed,
                    box_copy(box, target.strides, c_order_strides(box), to.element_bytes())));
}

// In each round a device sends to one other, so it needs room for two parts only.
void move_elements(const std::string& label, const Shards& to, const Shards& from) {
  GroupState& group = to.group();
  if (to.shape() == from.shape() && !to.shape().is_boxes()) {
    return move_rows(
        group, label, to, from,
        plan_redistribution(from.partition(), to.partition(), group.executor().local_devices()));
  }
  std::map<Index, std::vector<BoxTransfer>> rounds;
  const auto add = [&](DeviceId sender, DeviceId receiver) {
    const Box box = common_part(to.box_on(receiver), from.box_on(sender));
    rounds[wrap(receiver.index - sender.index, group.size())].push_back(
        {box, sender, receiver, from.local_place(sender, box), to.local_place(receiver, box)});
  };
  for (const DeviceId device : group.local_ids()) {
    for (const DeviceId sender : from.owners_of(to.box_on(device))) add(sender, device);
    for (const DeviceId receiver : to.owners_of(from.box_on(device))) {
      if (!group.is_local(receiver)) add(device, receiver);
    }
  }
  for (const auto& [distance, transfers] : rounds) {
    transfer_boxes(group, label, transfers, to.element_bytes(),
                   to.shape().is_left != from.shape().is_left);
  }
}

std::unique_ptr<ArrayState> copy_in_file_order(const ArrayState& array) {
  const ArrayShape& shape = array.shape();
  auto copy = std::make_unique<ArrayState>(
      array.group(), array.name() + " in C order", ArrayShape{shape.extents, shape.rank},
      array.element_bytes(), Halo{},
      shape.split == 0 && !shape.is_boxes()
          ? array.partition()
          : Partition(SplitRule{shape.extents[0], 1, {}, true}, array.group().balance()));
  move_elements("deep_copy " + copy->name(), copy->shards(), array.shards());
  return copy;
}

}  // namespace pk::detail
