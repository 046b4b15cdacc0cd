#pragma once

#include <vector>

#include <polykos/array/detail/partition.hpp>
#include <polykos/array/shape.hpp>

// Plans of which rows go where. They are plain data, made without any device. A rank plans only
// the moves that have an end on one of its `local` devices.
namespace pk::detail {

struct RowMove {
  DeviceId from;
  Interval rows;
  DeviceId to;
  /// The same rows as the receiver numbers them, which differs across a periodic end.
  Interval rows_there;
};

/// Fills every halo from the owners of its rows, however many shards it spans.
std::vector<RowMove> plan_halo(const Partition& partition, Halo halo, Interval local);

/// Gives each device its rows under `to`. Rows that stay on their device are listed too.
std::vector<RowMove> plan_redistribution(const Partition& from, const Partition& to,
                                         Interval local);

/// Brings `wanted` to one device. Rows outside the array wrap around.
std::vector<RowMove> plan_fetch(const Partition& partition, Interval wanted, DeviceId to);

}  // namespace pk::detail
