#pragma once

#include <cstdint>

#include <polykos/support/portability.hpp>

namespace pk {

/// A global index or count. It is 64 bits wide on every kind of device.
using Index = std::int64_t;

/// The quotient rounded up, such as the teams that `count` rows need. Neither may be negative.
POLYKOS_FUNCTION constexpr Index divide_up(Index count, Index divisor) {
  return (count + divisor - 1) / divisor;
}

namespace detail {

/// The half-open interval [begin, end).
struct Interval {
  Index begin = 0;
  Index end = 0;

  POLYKOS_FUNCTION constexpr Index size() const { return end > begin ? end - begin : 0; }
  POLYKOS_FUNCTION constexpr bool empty() const { return end <= begin; }
  POLYKOS_FUNCTION constexpr bool contains(Interval other) const {
    return other.empty() || (begin <= other.begin && other.end <= end);
  }
  POLYKOS_FUNCTION constexpr Interval intersection(Interval other) const {
    return {greater(begin, other.begin), lesser(end, other.end)};
  }
  POLYKOS_FUNCTION constexpr bool overlaps(Interval other) const {
    return !intersection(other).empty();
  }
  friend constexpr bool operator==(Interval, Interval) = default;
};

}  // namespace detail
}  // namespace pk
