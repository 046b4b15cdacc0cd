#pragma once

#include <functional>
#include <string>
#include <vector>

#include <polykos/array/detail/array_shape.hpp>
#include <polykos/array/detail/decomposition.hpp>
#include <polykos/array/range.hpp>
#include <polykos/runtime/detail/group_state.hpp>
#include <polykos/runtime/detail/per_device.hpp>

namespace pk::detail {

/// Where a box of elements lies in memory.
struct BoxPlace {
  /// It starts at the box's corner.
  Region region;
  /// In elements.
  Extents strides;
};

/// The memory of an array under one decomposition. A shard has margins for its halos in every split
/// dimension. Only this rank's shards exist; another's gets an address when it is first asked for.
class Shards {
 public:
  /// Gives a buffer of at least so many bytes on a device of this rank.
  using Memory = std::function<BufferPtr(DeviceId, Index)>;

  Shards(GroupState& group, const std::string& name, Decomposition decomposition,
         const ArrayShape& shape, Index element_bytes, Index halo_width);
  /// The same, in memory that may exist already, and may have room to spare.
  Shards(GroupState& group, const Memory& memory, Decomposition decomposition,
         const ArrayShape& shape, Index element_bytes, Index halo_width);

  GroupState& group() const { return *group_; }
  const ArrayShape& shape() const { return shape_; }
  Index element_bytes() const { return element_bytes_; }
  const Decomposition& decomposition() const { return decomposition_; }
  const BufferPtr& buffer(DeviceId device) const;

  // These are for one split dimension, and throw UsageError for boxes.
  void require_slabs() const {
    if (shape_.is_boxes()) refuse_boxes();
  }
  const Partition& partition() const {
    require_slabs();
    return decomposition_.axis(0);
  }
  /// Rows that the device owns or has in its margins.
  Region region(DeviceId device, Interval rows) const;
  Region own_region(DeviceId device) const { return region(device, partition().rows_of(device)); }

  /// The elements that the device owns.
  Box box_on(DeviceId device) const { return decomposition_.box_on(shape_, device); }
  /// The devices that own some of a box within the array, in order.
  std::vector<DeviceId> owners_of(const Box& box) const;
  /// Elements that the device owns or has in its margins.
  BoxPlace place(DeviceId device, const Box& box) const;
  /// The same, but empty for another rank's device.
  BoxPlace local_place(DeviceId device, const Box& box) const {
    return group_->is_local(device) ? place(device, box) : BoxPlace{};
  }
  /// Where element 0 would be.
  std::byte* origin(DeviceId device) const;
  /// The rows of memory on each side of a shard: its halo, and more on simulated devices.
  Index margin() const { return margin_; }
  Index halo_room() const { return halo_room_; }

 private:
  /// A shard with several split dimensions, in elements.
  struct BoxLayout {
    Box own;
    Extents strides;
    /// Where the corner of `own` is.
    Index corner = 0;
    Index size = 0;

    Index offset_of(const Box& box) const;
  };

  [[noreturn]] void refuse_boxes() const;
  Index bytes_on(DeviceId device) const;
  BoxLayout box_layout(DeviceId device) const;
  Interval zones_of(const Box& own, const Box& box) const;
  Index offset_of(DeviceId device, Index row) const;
  /// In elements.
  Index pitch_of(DeviceId device) const;

  GroupState* group_;
  Decomposition decomposition_;
  ArrayShape shape_;
  Index element_bytes_;
  Index planes_;
  Index run_bytes_;
  Index halo_room_;
  Index margin_;
  Index front_bytes_;
  mutable PerDevice<BufferPtr> buffers_;
};

/// Some of so many rows with the halo on both sides, as far as there is one.
inline Interval with_halo(Interval some, const Halo& halo, Index rows) {
  const Interval wide{some.begin - halo.width, some.end + halo.width};
  return halo.ends == Ends::periodic ? wide : wide.intersection({0, rows});
}

/// How the items of a row lie in `rows`, counted in units of so many bytes.
inline RowLayout row_layout(const Region& rows, Index row_bytes, Index unit) {
  return {row_bytes / unit, row_bytes / greater<Index>(rows.planes, 1) / unit, rows.pitch / unit};
}

}  // namespace pk::detail
