#pragma once

#include <memory>
#include <string>

#include <polykos/array/detail/array_state.hpp>

// Moves of elements between two orders: an array's and another's, or an array's and C order.
namespace pk::detail {

/// The whole array's indices from `first` up to `end` in the first dimension.
Box slab_of(const ArrayState& array, Index first, Index end);
/// What both have. It keeps the first's rank and split.
Box common_part(Box box, const Box& other);

/// The strides of a box that lies in C order.
Extents c_order_strides(const Box& box);
/// In elements, from the corner of `all` to that of `part`.
Index corner_offset(const Box& all, const Box& part);
BoxCopy box_copy(const Box& box, const Extents& to_strides, const Extents& from_strides,
                 Index element_bytes);

/// Copies part of a device's shard to the front of `room`, in C order, and returns where it is.
Region pack_box(const std::string& label, const ArrayState& from, DeviceId device, const Box& box,
                const Region& room);
/// The reverse.
void unpack_box(const std::string& label, const ArrayState& to, DeviceId device, const Box& box,
                const Region& packed);

/// Between arrays of one shape, whose layouts or split dimensions differ.
void move_boxes(const std::string& label, const ArrayState& to, const ArrayState& from);
/// A copy of the array whose shards, end to end, are in C order.
std::unique_ptr<ArrayState> copy_in_file_order(const ArrayState& array);

}  // namespace pk::detail
