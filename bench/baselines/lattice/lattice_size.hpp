#pragma once

#include <bit>
#include <cstdint>
#include <stdexcept>
#include <string>

#include "baselines/common/rival.hpp"

namespace pk::bench {

/// `narrow_count` for the rivals that take a remainder by masking or by overflow.
inline int narrow_points(std::int64_t points) {
  const int count = narrow_count(points);
  if (!std::has_single_bit(static_cast<unsigned>(count))) {
    throw std::invalid_argument("a lattice rival needs a power of two points, not " +
                                std::to_string(points));
  }
  return count;
}

}  // namespace pk::bench
