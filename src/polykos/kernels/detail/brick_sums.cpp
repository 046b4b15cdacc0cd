#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include <polykos/array/detail/box_transfer.hpp>
#include <polykos/kernels/detail/brick_sums.hpp>

namespace pk::detail {

BrickSums::BrickSums(const Launch& launch, Index value_bytes)
    : launch_(launch), boxes_(*launch.boxes()), value_bytes_(value_bytes) {
  for (int axis = 0; axis < boxes_.axes(); ++axis) {
    sides_[axis] = boxes_.axis(axis).rule().granule();
    counts_[axis] = divide_up(boxes_.axis(axis).rows(), sides_[axis]);
  }
  GroupState& group = launch.group();
  for (const DeviceId device : group.local_ids()) {
    const Index count = bricks_on(device, axes_led_by(device)).size();
    values_[device.index] = group.scratch().workspace(device, count * value_bytes);
  }
  std::vector<Index> before_layer(counts_[0] + 1);
  for (Index layer = 0; layer <= counts_[0]; ++layer) {
    before_layer[layer] = layer * counts_[1] * counts_[2];
  }
  const auto entries = std::make_shared<const std::vector<Index>>(std::move(before_layer));
  launch.follow_bricks(boxes_.axis(0).of_entries(entries).spaced(boxes_.spacing(0)));
}

Box BrickSums::bricks_on(DeviceId device, int gathered) const {
  Box bricks{.rank = boxes_.axes()};
  for (int axis = 0; axis < bricks.rank; ++axis) {
    const Interval part = boxes_.part(device, axis);
    bricks.along[axis] =
        axis >= bricks.rank - gathered
            ? Interval{0, counts_[axis]}
            : Interval{divide_up(part.begin, sides_[axis]), divide_up(part.end, sides_[axis])};
  }
  return bricks;
}

int BrickSums::axes_led_by(DeviceId device) const {
  int axis = boxes_.axes() - 1;
  while (axis > 0 && boxes_.position(device, axis) == 0) --axis;
  return boxes_.axes() - 1 - axis;
}

BoxPlace BrickSums::place_of(DeviceId device, const Box& bricks) const {
  if (!launch_.group().is_local(device)) return {};
  const Box held = bricks_on(device, axes_led_by(device));
  BoxPlace place{values_on(device), c_order_strides(held)};
  place.region.shift = corner_offset(held, bricks) * value_bytes_;
  return place;
}

BrickAxis BrickSums::axis_on(DeviceId device, int dimension) const {
  const Interval range = launch_.box().along[dimension];
  for (int axis = 0; axis < boxes_.axes(); ++axis) {
    if (launch_.box_dimension(axis) != dimension) continue;
    const Box own = bricks_on(device, 0);
    return {range, sides_[axis], own.along[axis].begin,
            static_cast<unsigned>(own.along[axis].size()), place_of(device, own).strides[axis]};
  }
  return {range, range.end};
}

void BrickSums::gather(const std::string& label) const {
  GroupState& group = launch_.group();
  for (int gathered = 0; gathered < boxes_.axes() - 1; ++gathered) {
    const int axis = boxes_.axes() - 1 - gathered;
    std::vector<BoxTransfer> transfers;
    const auto send = [&](DeviceId sender, DeviceId leader) {
      const Box bricks = bricks_on(sender, gathered);
      transfers.push_back(
          {bricks, sender, leader, place_of(sender, bricks), place_of(leader, bricks)});
    };
    for (const DeviceId device : group.local_ids()) {
      if (axes_led_by(device) < gathered) continue;
      const DeviceId leader = boxes_.moved(device, axis, 0);
      if (!group.is_local(leader)) send(device, leader);
      for (int next = 1; device == leader && next < boxes_.axis(axis).devices(); ++next) {
        send(boxes_.moved(device, axis, next), leader);
      }
    }
    transfer_boxes(group, label, transfers, value_bytes_);
  }
}

Tiling BrickSums::tiling() const {
  constexpr Index most_in_a_tile = 2048;
  const Index layer = std::max<Index>(counts_[1] * counts_[2], 1);
  return {counts_[0] * counts_[1] * counts_[2], 1, layer, divide_up(layer, most_in_a_tile),
          std::min(layer, most_in_a_tile)};
}

}  // namespace pk::detail
