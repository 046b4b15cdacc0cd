#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <utility>

#include <polykos/array/detail/shards.hpp>
#include <polykos/support/error.hpp>

namespace pk::detail {
namespace {

constexpr Index shard_alignment = 256;

// A stray read through a plain Kokkos View should meet poison, and not another allocation.
Index guard_rows(const GroupState& group, const ArrayShape& shape) {
  return group.is_simulated() && group.size() > 1 && !shape.is_boxes() ? 1 : 0;
}

/// Whole lines of memory, unless that would waste much.
Index in_whole_lines(Index items, Index line) {
  return items >= 8 * line ? divide_up(items, line) * line : items;
}

}  // namespace

Shards::Shards(GroupState& group, const std::string& name, Decomposition decomposition,
               const ArrayShape& shape, Index element_bytes, Index halo_width)
    : Shards(
          group, [&](DeviceId id, Index bytes) { return group.allocate({id}, bytes, name); },
          std::move(decomposition), shape, element_bytes, halo_width) {}

Shards::Shards(GroupState& group, const Memory& memory, Decomposition decomposition,
               const ArrayShape& shape, Index element_bytes, Index halo_width)
    : group_(&group),
      decomposition_(std::move(decomposition)),
      shape_(shape),
      element_bytes_(element_bytes),
      planes_(shape.planes()),
      run_bytes_(planes_ == 0 ? 0 : shape.run_size() * element_bytes),
      halo_room_(halo_width),
      margin_(halo_width + guard_rows(group, shape)),
      front_bytes_(divide_up(margin_ * run_bytes_, shard_alignment) * shard_alignment),
      buffers_(group.executor().local_devices()) {
  for (const DeviceId device : group.local_ids()) {
    buffers_[device] = memory(device, bytes_on(device));
  }
}

void Shards::refuse_boxes() const {
  throw UsageError(fmt::format(
      "'{}' is split into boxes, and this call works on rows; deep_copy it to an array that is "
      "split along one dimension",
      buffer(group_->first_local())->label()));
}

const BufferPtr& Shards::buffer(DeviceId device) const {
  BufferPtr& held = buffers_[device];
  if (!held) held = group_->elsewhere(device, bytes_on(device)).buffer;
  return held;
}

Index Shards::bytes_on(DeviceId device) const {
  if (!decomposition_.has_halos_on(device)) return 0;
  if (shape_.is_boxes()) return box_layout(device).size * element_bytes_;
  return front_bytes_ + (planes_ - 1) * pitch_of(device) * element_bytes_ +
         (partition().rows_of(device).size() + margin_) * run_bytes_;
}

Index Shards::pitch_of(DeviceId device) const {
  if (planes_ <= 1) return 0;
  return in_whole_lines((partition().rows_of(device).size() + 2 * margin_) * shape_.run_size(), 32);
}

Index Shards::offset_of(DeviceId device, Index row) const {
  return front_bytes_ + (row - partition().rows_of(device).begin) * run_bytes_;
}

Region Shards::region(DeviceId device, Interval rows) const {
  require_slabs();
  if (rows.empty() || run_bytes_ == 0) return {buffer(device), {}};
  const Index first = offset_of(device, rows.begin);
  return {buffer(device),
          {first, first + rows.size() * run_bytes_},
          planes_,
          pitch_of(device) * element_bytes_};
}

std::vector<DeviceId> Shards::owners_of(const Box& box) const {
  if (box.size() == 0) return {};
  std::vector<DeviceId> owners(1);
  for (int axis = 0; axis < shape_.axes(); ++axis) {
    const Partition& cuts = decomposition_.axis(axis);
    const Interval wanted = box.along[shape_.dimension_of(axis)];
    for (const DeviceId first : std::exchange(owners, {})) {
      for (Index next = wanted.begin; next < wanted.end;) {
        const DeviceId position = cuts.owner_of(next);
        owners.push_back(decomposition_.moved(first, axis, position.index));
        next = cuts.rows_of(position).end;
      }
    }
  }
  return owners;
}

// Along the fastest split dimension, every run of a device's own elements starts a line of memory.
Shards::BoxLayout Shards::box_layout(DeviceId device) const {
  BoxLayout layout{box_on(device), {}, 0, 1};
  bool is_aligned = false;
  for (int order = 0; order < shape_.rank; ++order) {
    const int dimension = shape_.is_left ? order : shape_.rank - 1 - order;
    const Index margin = shape_.axis_of(dimension) < 0 ? 0 : margin_;
    layout.strides[dimension] = layout.size;
    layout.corner += margin * layout.size;
    layout.size *= layout.own.along[dimension].size() + 2 * margin;
    if (shape_.axis_of(dimension) >= 0 && !std::exchange(is_aligned, true)) {
      layout.size = in_whole_lines(layout.size, 16);
    }
  }
  const Index line = shard_alignment / std::gcd(shard_alignment, element_bytes_);
  const Index front = wrap(-layout.corner, line);
  layout.corner += front;
  layout.size += front;
  return layout;
}

Index Shards::BoxLayout::offset_of(const Box& box) const {
  Index offset = corner;
  for (int dimension = 0; dimension < own.rank; ++dimension) {
    offset += (box.along[dimension].begin - own.along[dimension].begin) * strides[dimension];
  }
  return offset;
}

// The halos of a box lie between its own elements, so waits follow from zones instead of bytes.
// Zone 0 is the device's own, and zone k + 1 is the halo whose last axis outside them is k.
Interval Shards::zones_of(const Box& own, const Box& box) const {
  if (box.size() == 0) return {};
  Interval zones{0, 1};
  for (int axis = 0; axis < shape_.axes(); ++axis) {
    const int dimension = shape_.dimension_of(axis);
    if (!own.along[dimension].overlaps(box.along[dimension])) zones.begin = axis + 1;
    if (!own.along[dimension].contains(box.along[dimension])) zones.end = axis + 2;
  }
  return zones;
}

BoxPlace Shards::place(DeviceId device, const Box& box) const {
  if (shape_.is_boxes()) {
    const BoxLayout layout = box_layout(device);
    const Interval zones = zones_of(layout.own, box);
    const Index shift = zones.empty() ? 0 : layout.offset_of(box) * element_bytes_ - zones.begin;
    return {{.buffer = buffer(device), .bytes = zones, .shift = shift}, layout.strides};
  }
  BoxPlace place{region(device, box.along[shape_.split]), shape_.strides(pitch_of(device))};
  for (int dimension = 0; dimension < shape_.rank; ++dimension) {
    if (dimension == shape_.split) continue;
    place.region.shift += box.along[dimension].begin * place.strides[dimension] * element_bytes_;
  }
  return place;
}

std::byte* Shards::origin(DeviceId device) const {
  const auto start = reinterpret_cast<std::uintptr_t>(buffer(device)->data());
  const Index offset =
      shape_.is_boxes() ? box_layout(device).offset_of({}) * element_bytes_ : offset_of(device, 0);
  return reinterpret_cast<std::byte*>(start + offset);
}

}  // namespace pk::detail
