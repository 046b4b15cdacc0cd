#pragma once

#include <string>
#include <vector>

#include <polykos/array/detail/array_shape.hpp>
#include <polykos/array/detail/partition.hpp>
#include <polykos/array/range.hpp>
#include <polykos/runtime/detail/group_state.hpp>

namespace pk::detail {

/// Where a box of elements lies in memory.
struct BoxPlace {
  /// It starts at the box's corner.
  Region region;
  /// In elements.
  Extents strides;
};

/// The memory of an array under one partition. Each plane of a shard has its halos around it.
class Shards {
 public:
  Shards(GroupState& group, const std::string& name, Partition partition, const ArrayShape& shape,
         Index element_bytes, Index halo_width);

  const Partition& partition() const { return partition_; }
  const BufferPtr& buffer(DeviceId device) const { return buffers_[device.index]; }
  /// Rows that the device owns or has in its margins.
  Region region(DeviceId device, Interval rows) const;
  Region own_region(DeviceId device) const { return region(device, partition_.rows_of(device)); }
  /// The same for a box of such rows.
  BoxPlace place(DeviceId device, const Box& box) const;
  /// Where element 0 would be.
  std::byte* origin(DeviceId device) const;
  /// The rows of memory on each side of a shard: its halo, and more on simulated devices.
  Index margin() const { return margin_; }
  /// How many more.
  static Index guard_rows(const GroupState& group);

 private:
  Index offset_of(DeviceId device, Index row) const;
  /// In elements.
  Index pitch_of(DeviceId device) const;

  Partition partition_;
  ArrayShape shape_;
  Index element_bytes_;
  Index planes_;
  Index run_bytes_;
  Index margin_;
  Index front_bytes_;
  std::vector<BufferPtr> buffers_;
};

/// How the items of a row lie in `rows`, counted in units of so many bytes.
inline RowLayout row_layout(const Region& rows, Index row_bytes, Index unit) {
  return {row_bytes / unit, row_bytes / greater<Index>(rows.planes, 1) / unit, rows.pitch / unit};
}

}  // namespace pk::detail
