#pragma once

#include <polykos/array/detail/partition.hpp>

namespace pk::detail {

/// The rows of some adjacent devices, in a form that a kernel can hold. It counts from their first.
struct Owners {
  Owners(const Partition& partition, Interval devices) {
    const auto first = static_cast<int>(devices.begin);
    first_row[0] = partition.rows_of({first}).begin;
    for (int k = 0; k < max_near_devices; ++k) {
      first_row[k + 1] = k < devices.size() ? partition.rows_of({first + k}).end : first_row[k];
    }
  }

  POLYKOS_FUNCTION bool have(Index row) const {
    return row >= first_row[0] && row < first_row[max_near_devices];
  }
  /// They must have the row.
  POLYKOS_FUNCTION int of(Index row) const {
    int device = 0;
    while (row >= first_row[device + 1]) ++device;
    return device;
  }

  Index first_row[max_near_devices + 1] = {};
};

}  // namespace pk::detail
