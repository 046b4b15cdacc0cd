#include <algorithm>
#include <map>
#include <utility>

#include <polykos/array/detail/box_transfer.hpp>
#include <polykos/runtime/detail/strided_transfer.hpp>

namespace pk::detail {
namespace {

Extents packed_strides_of(const Box& box) {
  ArrayShape shape{{}, box.rank, box.is_left, 0};
  for (int dimension = 0; dimension < box.rank; ++dimension) {
    shape.extents[dimension] = box.along[dimension].size();
  }
  return shape.strides(0);
}

/// Where the boxes of one call lie side by side. Those between two devices are one transfer.
class Parcels {
 public:
  explicit Parcels(GroupState& group) : group_(group) {}

  /// Returns the box's offset in its parcel.
  Index add(const BoxTransfer& transfer, Index bytes) {
    Index& size = sizes_[{transfer.sender.index, transfer.receiver.index}];
    const Index offset = divide_up(size, alignment) * alignment;
    size = offset + bytes;
    return offset;
  }

  /// Call after the last `add`.
  std::vector<Transfer> allocate() {
    std::map<int, Index> room;
    for (const auto& [ends, size] : sizes_) {
      for (const int device : {ends.first, ends.second}) room[device] += padded_size(size);
    }
    std::map<int, Index> used;
    const auto next = [&](int device, Index size) {
      if (!group_.is_local({device})) return group_.elsewhere({device}, size);
      const Index offset = std::exchange(used[device], used[device] + padded_size(size));
      return group_.scratch().packing({device}, room[device]).part(offset, size);
    };
    std::vector<Transfer> transfers;
    transfers.reserve(sizes_.size());
    for (const auto& [ends, size] : sizes_) {
      transfers.push_back(parcels_[ends] = {next(ends.first, size), {next(ends.second, size)}});
    }
    return transfers;
  }

  const Transfer& of(const BoxTransfer& transfer) const {
    return parcels_.at({transfer.sender.index, transfer.receiver.index});
  }

 private:
  static constexpr Index alignment = 16;
  static Index padded_size(Index bytes) { return divide_up(bytes, 256) * 256; }

  GroupState& group_;
  std::map<std::pair<int, int>, Index> sizes_;
  std::map<std::pair<int, int>, Transfer> parcels_;
};

}  // namespace

Box common_part(Box box, const Box& other) {
  for (int dimension = 0; dimension < box.rank; ++dimension) {
    box.along[dimension] = box.along[dimension].intersection(other.along[dimension]);
  }
  return box;
}

Extents c_order_strides(const Box& box) {
  Box in_c_order = box;
  in_c_order.is_left = false;
  return packed_strides_of(in_c_order);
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

void transfer_boxes(GroupState& group, const std::string& label,
                    std::span<const BoxTransfer> transfers, Index element_bytes, bool transposes) {
  const auto copy_on = [&](DeviceId device, const Box& box, const BoxPlace& to,
                           const BoxPlace& from) {
    return box_operation({device}, label, to.region, from.region,
                         box_copy(box, to.strides, from.strides, element_bytes));
  };
  JoinedCopies arriving;
  Parcels parcels(group);
  std::vector<std::pair<const BoxTransfer*, Index>> packed;
  for (const BoxTransfer& transfer : transfers) {
    const auto& [box, sender, receiver, from, to] = transfer;
    if (box.size() == 0) continue;
    if (sender != receiver &&
        (transposes || group.router().route(sender, receiver) != Route::peer)) {
      packed.emplace_back(&transfer, parcels.add(transfer, box.size() * element_bytes));
      continue;
    }
    Operation copy = copy_on(receiver, box, to, from);
    if (sender != receiver) std::get<Copy>(copy.action).route = name_of(Route::peer);
    arriving.add(std::move(copy));
  }
  if (!packed.empty()) {
    const std::vector<Transfer> crossing = parcels.allocate();
    JoinedCopies leaving;
    for (const auto& [transfer, offset] : packed) {
      const auto& [box, sender, receiver, from, to] = *transfer;
      const Transfer& parcel = parcels.of(*transfer);
      const Index bytes = box.size() * element_bytes;
      const Extents strides = packed_strides_of(box);
      if (group.is_local(sender)) {
        leaving.add(copy_on(sender, box, {parcel.from.part(offset, bytes), strides}, from));
      }
      if (group.is_local(receiver)) {
        arriving.add(copy_on(receiver, box, to, {parcel.to.front().part(offset, bytes), strides}));
      }
    }
    leaving.emit(group);
    group.transfer(label, crossing);
  }
  arriving.emit(group);
}

}  // namespace pk::detail
