#include <polykos/array/detail/box_transfer.hpp>
#include <polykos/exchange/detail/halo_moves.hpp>
#include <polykos/exchange/exchange.hpp>

namespace pk::detail {
namespace {

/// A device's box with the halos that the axes before this one bring.
Box face_of(Box box, const ArrayShape& shape, const BoxHalo& halo, int axis) {
  box.is_left = shape.is_left;
  for (int earlier = 0; halo.has_corners && earlier < axis; ++earlier) {
    const int dimension = shape.dimension_of(earlier);
    box.along[dimension] =
        with_halo(box.along[dimension], halo.along[earlier], shape.extents[dimension]);
  }
  return box;
}

}  // namespace

BoxHalo BoxHalo::of(const Halo& halo, const ArrayShape& shape) {
  BoxHalo result{.has_corners = halo.corners};
  for (int axis = 0; axis < shape.axes(); ++axis) {
    result.along[axis] = {halo.width, halo.ends_in(shape.dimension_of(axis))};
  }
  return result;
}

std::vector<std::vector<BoxMove>> plan_box_halo(const ArrayShape& shape, const Decomposition& boxes,
                                                const BoxHalo& halo, Interval local) {
  std::vector<std::vector<BoxMove>> rounds;
  const auto plan_faces = [&](DeviceId device, int axis) {
    const Box face = face_of(boxes.box_on(shape, device), shape, halo, axis);
    const int position = boxes.position(device, axis);
    for (const RowMove& rows :
         plan_halo(boxes.axis(axis), halo.along[axis], {position, position + 1})) {
      BoxMove move{boxes.moved(device, axis, rows.from.index), face,
                   boxes.moved(device, axis, rows.to.index), face};
      move.box.along[shape.dimension_of(axis)] = rows.rows;
      move.box_there.along[shape.dimension_of(axis)] = rows.rows_there;
      // A move between two local devices is listed once, with its receiver's.
      const bool is_listed =
          move.to != device && local.contains({move.to.index, move.to.index + 1});
      if (!is_listed && move.box.size() > 0) rounds.back().push_back(move);
    }
  };
  for (int axis = 0; axis < shape.axes(); ++axis) {
    if (halo.along[axis].width == 0) continue;
    if (rounds.empty() || halo.has_corners) rounds.emplace_back();
    for (DeviceId device{static_cast<int>(local.begin)}; device.index < local.end; ++device.index) {
      if (boxes.has_halos_on(device)) plan_faces(device, axis);
    }
  }
  return rounds;
}

void move_halo(const std::string& label, const Shards& shards, const BoxHalo& halo) {
  GroupState& group = shards.group();
  const Interval local = group.executor().local_devices();
  if (!shards.shape().is_boxes()) {
    return move_rows(group, label, shards, shards,
                     plan_halo(shards.partition(), halo.along[0], local));
  }
  for (const std::vector<BoxMove>& round :
       plan_box_halo(shards.shape(), shards.decomposition(), halo, local)) {
    std::vector<BoxTransfer> transfers;
    transfers.reserve(round.size());
    for (const BoxMove& move : round) {
      transfers.push_back({move.box, move.from, move.to, shards.local_place(move.from, move.box),
                           shards.local_place(move.to, move.box_there)});
    }
    transfer_boxes(group, label, transfers, shards.element_bytes());
  }
}

}  // namespace pk::detail
