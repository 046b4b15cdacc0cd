#pragma once

#include <cstdint>

#include <polykos/comm/ranks.hpp>

namespace pk::detail {

/// How far this rank's trace clock is ahead of rank 0's, give or take `error`, in nanoseconds.
struct ClockOffset {
  std::int64_t ahead = 0;
  std::int64_t error = 0;
};

/// Measured by a ping-pong with rank 0. All ranks call it together.
ClockOffset measure_clock_offset(const Ranks& ranks);

}  // namespace pk::detail
