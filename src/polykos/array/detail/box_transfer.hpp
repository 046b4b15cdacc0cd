#pragma once

#include <span>
#include <string>

#include <polykos/array/detail/shards.hpp>

// Boxes in memory, and their way between devices.
namespace pk::detail {

/// What both have. It keeps the first's rank and split.
Box common_part(Box box, const Box& other);

/// The strides of a box that lies in C order.
Extents c_order_strides(const Box& box);
/// In elements, from the corner of `all` to that of `part`.
Index corner_offset(const Box& all, const Box& part);
BoxCopy box_copy(const Box& box, const Extents& to_strides, const Extents& from_strides,
                 Index element_bytes);

/// The place of an end that is on another rank is left empty.
struct BoxTransfer {
  /// Its `is_left` is the order in which it is packed.
  Box box;
  DeviceId sender;
  DeviceId receiver;
  BoxPlace from{};
  BoxPlace to{};
};

/// Queues copies that do not depend on each other. A device fetches several boxes with one kernel
/// where it has peer access; elsewhere one kernel packs several, and another unpacks them. A rank
/// lists those with an end on it, and two ranks list what one device sends another in one order.
/// With `transposes`, boxes are packed between peers too, so that they cross in long runs.
void transfer_boxes(GroupState& group, const std::string& label,
                    std::span<const BoxTransfer> transfers, Index element_bytes,
                    bool transposes = false);

}  // namespace pk::detail
