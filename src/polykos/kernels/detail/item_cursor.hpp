#pragma once

#include <cstddef>
#include <utility>

#include <polykos/backend/detail/load.hpp>
#include <polykos/backend/fixed_team.hpp>
#include <polykos/support/index.hpp>

namespace pk::detail {

POLYKOS_BEGIN_ANY_INDEX_TYPE
/// A lane's place in a box, whose contiguous dimension comes first. The lane visits every
/// `Team::size`-th item, and `stride` has that number's digits.
template <int Rank>
struct ItemCursor {
  Index at[Rank];
  Index stride[Rank];
  Interval spans[Rank];

  /// Calls `visit(indices..., extras...)` for the lane's share of the `left` items from here on,
  /// `Batch` at a time so that their loads overlap.
  template <int Batch, class Visit, class... Extras>
  POLYKOS_FUNCTION void walk(Index left, bool is_left, const Visit& visit, Extras&... extras) {
    constexpr auto dimensions = std::make_index_sequence<Rank>{};
    if constexpr (Batch > 1) {
      POLYKOS_UNROLL(1)
      for (; left > (Batch - 1) * Team::size; left -= Batch * Team::size) {
        write_out<Batch>([&] { step(dimensions, is_left, visit, extras...); });
      }
    }
    POLYKOS_UNROLL(1)
    for (; left > 0; left -= Team::size) step(dimensions, is_left, visit, extras...);
  }

 private:
  // Adds with carries, since a division for each item would cost more than most kernels do.
  template <std::size_t... Dimension, class Visit, class... Extras>
  POLYKOS_FUNCTION void step(std::index_sequence<Dimension...> /*dimensions*/, bool is_left,
                             const Visit& visit, Extras&... extras) {
    visit(Index{is_left ? +at[Dimension] : +at[Rank - 1 - Dimension]}..., extras...);
    POLYKOS_UNROLL()
    for (int axis = 0; axis < Rank - 1; ++axis) {
      at[axis] += stride[axis];
      if (at[axis] >= spans[axis].end) {
        at[axis] -= spans[axis].end - spans[axis].begin;
        ++at[axis + 1];
      }
    }
    at[Rank - 1] += stride[Rank - 1];
  }
};
POLYKOS_END_ANY_INDEX_TYPE

}  // namespace pk::detail
