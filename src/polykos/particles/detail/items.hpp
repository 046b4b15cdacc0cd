#pragma once

#include <polykos/kernels/detail/emit.hpp>
#include <polykos/particles/detail/capacity.hpp>

namespace pk::detail {

template <class T>
Index count_of(const Region& region) {
  return region.size() / Index{sizeof(T)};
}

/// The first index in [low, high) at which `is_before` fails, or `high`.
template <class Number, class Test>
POLYKOS_FUNCTION Number first_not(Number low, Number high, const Test& is_before) {
  while (low < high) {
    const Number middle = low + (high - low) / 2;
    if (is_before(middle)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

}  // namespace pk::detail
