#pragma once

#include <memory>
#include <string>
#include <vector>

#include <polykos/array/detail/array_state.hpp>
#include <polykos/array/detail/box_transfer.hpp>

// Moves of elements between two orders: an array's and another's, or an array's and C order.
namespace pk::detail {

/// The whole array's indices from `first` up to `end` in the first dimension.
Box slab_of(const ArrayState& array, Index first, Index end);

/// Copies part of a device's shard to the front of `room`, in C order, and returns where it is.
Region pack_box(const std::string& label, const ArrayState& from, DeviceId device, const Box& box,
                const Region& room);
/// The reverse.
void unpack_box(const std::string& label, const ArrayState& to, DeviceId device, const Box& box,
                const Region& packed);

/// Between shards of one shape, whose layouts, split dimensions and cuts may all differ.
void move_elements(const std::string& label, const Shards& to, const Shards& from);
/// A copy of the array whose shards, end to end, are in C order.
std::unique_ptr<ArrayState> copy_in_file_order(const ArrayState& array);

}  // namespace pk::detail
