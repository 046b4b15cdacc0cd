#pragma once

#include <span>
#include <vector>

#include <polykos/backend/device_info.hpp>
#include <polykos/support/index.hpp>

namespace pk::add::detail {

/// One addition: what each device moved, and how long it took.
struct Measurement {
  Index count = 0;
  std::vector<Index> bytes;
  std::vector<DeviceTiming> timings;

  /// From the first device's start to the last one's end.
  double seconds() const;
  Index total_bytes() const;
};

/// A device whose time for each byte jumped from one size to the next.
struct Cliff {
  Index count = 0;
  DeviceId device;
  /// Its time, start delay included, over what the size before predicts.
  double factor = 0;
  double start_delay = 0;
  /// Whether most of the loss came before its kernel started.
  bool started_late = false;
};

/// The sizes must grow.
std::vector<Cliff> find_cliffs(std::span<const Measurement> sweep);

}  // namespace pk::add::detail
