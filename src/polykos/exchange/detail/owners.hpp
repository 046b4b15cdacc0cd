#pragma once

#include <polykos/array/detail/partition.hpp>

namespace pk::detail {

/// A partition in a form that a kernel can hold.
struct Owners {
  explicit Owners(const Partition& partition) {
    for (int device = 0; device < partition.devices(); ++device) {
      first_row[device + 1] = partition.rows_of({device}).end;
    }
  }

  /// The row must exist.
  POLYKOS_FUNCTION int of(Index row) const {
    int device = 0;
    while (row >= first_row[device + 1]) ++device;
    return device;
  }

  Index first_row[max_devices + 1] = {};
};

}  // namespace pk::detail
