#pragma once

#include <cstddef>

#include <polykos/support/index.hpp>

namespace pk::detail {

/// A copy of equally long runs of bytes that lie at regular distances, as those of a box do.
struct BoxCopy {
  static constexpr int most_axes = 6;
  struct Axis {
    Index count = 1;
    Index to_stride = 0;
    Index from_stride = 0;
  };

  Index run_bytes = 0;
  int axis_count = 0;
  /// From the smallest stride at the destination to the largest.
  Axis axes[most_axes] = {};

  /// Adds an axis in its place. Strides are in bytes.
  void add(Axis axis);
  /// Makes the runs as long as they can be. Call it after the last `add`.
  void merge_runs();
  Index bytes() const;
  void run_on_host(void* to, const void* from) const;

  struct Offsets {
    Index to = 0;
    Index from = 0;
  };

  POLYKOS_FUNCTION Offsets offsets_of(Index run) const {
    Offsets offsets;
    for (int axis = 0; axis < axis_count; ++axis) {
      const Index rest = axis + 1 < axis_count ? run / axes[axis].count : 0;
      const Index place = run - rest * axes[axis].count;
      offsets.to += place * axes[axis].to_stride;
      offsets.from += place * axes[axis].from_stride;
      run = rest;
    }
    return offsets;
  }
};

/// A box copy with its two corners.
struct PlacedBox {
  /// How many one kernel copies.
  static constexpr int most_at_once = 4;
  void* to = nullptr;
  const void* from = nullptr;
  BoxCopy box;
};

}  // namespace pk::detail
