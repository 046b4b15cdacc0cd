#include <algorithm>
#include <cstdint>
#include <utility>

#include <polykos/array/detail/shards.hpp>

namespace pk::detail {
namespace {

constexpr Index shard_alignment = 256;

}  // namespace

// A stray read through a plain Kokkos View should meet poison, and not another allocation.
Index Shards::guard_rows(const GroupState& group) {
  return group.is_simulated() && group.size() > 1 ? 1 : 0;
}

Shards::Shards(GroupState& group, const std::string& name, Partition partition,
               const ArrayShape& shape, Index element_bytes, Index halo_width)
    : partition_(std::move(partition)),
      shape_(shape),
      element_bytes_(element_bytes),
      planes_(shape.planes()),
      run_bytes_(planes_ == 0 ? 0 : shape.run_size() * element_bytes),
      margin_(halo_width + guard_rows(group)),
      front_bytes_(divide_up(margin_ * run_bytes_, shard_alignment) * shard_alignment) {
  for (const DeviceId device : group.ids()) {
    const Index rows = partition_.rows_of(device).size();
    const Index bytes = front_bytes_ + (planes_ - 1) * pitch_of(device) * element_bytes +
                        (rows + margin_) * run_bytes_;
    buffers_.push_back(group.allocate({device}, partition_.has_halos_on(device) ? bytes : 0, name));
  }
}

Index Shards::pitch_of(DeviceId device) const {
  constexpr Index line = 32;
  if (planes_ <= 1) return 0;
  const Index items = (partition_.rows_of(device).size() + 2 * margin_) * shape_.run_size();
  // Every plane then starts a line of memory, unless that would waste much.
  return items >= 8 * line ? divide_up(items, line) * line : items;
}

Index Shards::offset_of(DeviceId device, Index row) const {
  return front_bytes_ + (row - partition_.rows_of(device).begin) * run_bytes_;
}

Region Shards::region(DeviceId device, Interval rows) const {
  if (rows.empty() || run_bytes_ == 0) return {buffer(device), {}};
  return {buffer(device),
          {offset_of(device, rows.begin), offset_of(device, rows.end)},
          planes_,
          pitch_of(device) * element_bytes_};
}

BoxPlace Shards::place(DeviceId device, const Box& box) const {
  BoxPlace place{region(device, box.along[shape_.split]), shape_.strides(pitch_of(device))};
  for (int dimension = 0; dimension < shape_.rank; ++dimension) {
    if (dimension == shape_.split) continue;
    place.region.shift += box.along[dimension].begin * place.strides[dimension] * element_bytes_;
  }
  return place;
}

std::byte* Shards::origin(DeviceId device) const {
  const auto start = reinterpret_cast<std::uintptr_t>(buffer(device)->data());
  return reinterpret_cast<std::byte*>(start + offset_of(device, 0));
}

}  // namespace pk::detail
