#pragma once

#include <string>
#include <utility>
#include <vector>

#include <polykos/kernels/detail/emit.hpp>
#include <polykos/particles/detail/capacity.hpp>

namespace pk::detail {

template <class Body>
struct ItemKernel {
  Body body;
  Index count;

  POLYKOS_FUNCTION void operator()(const Team& team) const {
    const Index item = team.rank() * Team::size + team.lane();
    if (item < count) body(item);
  }
};

/// Queues `body(item)` for so many items, as one operation.
template <class Body>
void emit_items(GroupState& group, DeviceId device, const std::string& label,
                std::vector<Access> accesses, Index count, const Body& body) {
  if (count == 0) return;
  emit_teams(group, {device}, label, std::move(accesses), divide_up(count, Team::size),
             ItemKernel<Body>{body, count});
}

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
