#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include <polykos/channels/sample.hpp>

namespace pk::channels::detail {

/// Of any real number or part.
template <class T>
double largest_magnitude(std::span<const T> values) {
  PartOf<T> largest = 0;
  for (const PartOf<T> value : parts_of(values)) largest = std::max(largest, std::abs(value));
  return largest;
}

/// Whether some block has left the range of its numbers.
struct RangeFaults {
  bool is_not_finite = false;
  bool has_underflowed = false;

  /// The power tells a healthy block, whose samples are then not looked at.
  template <class T>
  void note(double power, std::span<const T> filtered, std::span<const T> input = {},
            double largest_tap = 0) {
    constexpr double least = std::numeric_limits<PartOf<T>>::min();
    constexpr double least_power = std::max(least * least, std::numeric_limits<double>::min());
    if (!std::isfinite(power)) {
      is_not_finite = true;
    } else if (power < least_power && !has_underflowed) {
      const double peak = largest_magnitude(input);
      has_underflowed = largest_magnitude(filtered) > 0 ||
                        (peak > 0 && largest_tap > 0 && peak * largest_tap < least);
    }
  }

  void add(const RangeFaults& other) {
    is_not_finite |= other.is_not_finite;
    has_underflowed |= other.has_underflowed;
  }
};

}  // namespace pk::channels::detail
