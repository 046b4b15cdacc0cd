#include <algorithm>
#include <vector>

#include <polykos/exchange/detail/box_moves.hpp>

namespace pk::detail {

Box slab_of(const ArrayState& array, Index first, Index end) {
  Box box = box_of(array.extents(), array.name(), array.shape().rank);
  box.along[0] = {first, end};
  return box;
}

Box common_part(Box box, const Box& other) {
  for (int dimension = 0; dimension < box.rank; ++dimension) {
    box.along[dimension] = box.along[dimension].intersection(other.along[dimension]);
  }
  return box;
}

Extents c_order_strides(const Box& box) {
  ArrayShape shape{{}, box.rank};
  for (int dimension = 0; dimension < box.rank; ++dimension) {
    shape.extents[dimension] = box.along[dimension].size();
  }
  return shape.strides(0);
}

Index corner_offset(const Box& all, const Box& part) {
  const Extents strides = c_order_strides(all);
  Index offset = 0;
  for (int dimension = 0; dimension < all.rank; ++dimension) {
    offset += (part.along[dimension].begin - all.along[dimension].begin) * strides[dimension];
  }
  return offset;
}

BoxCopy box_copy(const Box& box, const Extents& to_strides, const Extents& from_strides,
                 Index element_bytes) {
  BoxCopy copy{element_bytes};
  for (int dimension = 0; dimension < box.rank; ++dimension) {
    copy.add({box.along[dimension].size(), to_strides[dimension] * element_bytes,
              from_strides[dimension] * element_bytes});
  }
  copy.merge_runs();
  return copy;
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

// In each round every device sends to one other, so it needs room for two parts only.
void move_boxes(const std::string& label, const ArrayState& to, const ArrayState& from) {
  GroupState& group = to.group_state();
  const auto part = [&](DeviceId receiver, DeviceId sender) {
    return common_part(to.box_on(receiver), from.box_on(sender));
  };
  Index largest = 0;
  for (const DeviceId device : group.ids()) {
    for (const DeviceId other : group.ids()) {
      if (other != device) largest = std::max(largest, part(device, other).size());
    }
    const Box own = part(device, device);
    if (own.size() == 0) continue;
    const BoxPlace target = to.shards().place(device, own);
    const BoxPlace source = from.shards().place(device, own);
    group.emit(box_operation({device, Lane::upload}, label, target.region, source.region,
                             box_copy(own, target.strides, source.strides, to.element_bytes())));
  }
  const Index half = divide_up(largest * to.element_bytes(), 256) * 256;
  const auto room = [&](DeviceId device) { return group.scratch().packing(device, 2 * half); };
  for (int distance = 1; distance < group.size() && largest > 0; ++distance) {
    std::vector<Transfer> transfers;
    for (const DeviceId sender : group.ids()) {
      const DeviceId receiver{(sender.index + distance) % group.size()};
      const Box box = part(receiver, sender);
      if (box.size() == 0) continue;
      const Region packed = pack_box(label, from, sender, box, room(sender));
      transfers.push_back({packed, {room(receiver).part(half, packed.size())}});
    }
    group.transfer(label, transfers);
    for (const Transfer& transfer : transfers) {
      const DeviceId receiver = transfer.to.front().buffer->place().device;
      unpack_box(label, to, receiver, part(receiver, transfer.from.buffer->place().device),
                 transfer.to.front());
    }
  }
}

std::unique_ptr<ArrayState> copy_in_file_order(const ArrayState& array) {
  const ArrayShape& shape = array.shape();
  auto copy = std::make_unique<ArrayState>(
      array.group(), array.name() + " in C order", ArrayShape{shape.extents, shape.rank},
      array.element_bytes(), Halo{},
      shape.split == 0
          ? array.partition()
          : Partition(SplitRule{shape.extents[0], 1, {}, true}, array.group().balance()));
  move_boxes("deep_copy " + copy->name(), *copy, array);
  return copy;
}

}  // namespace pk::detail
