#pragma once

#include <polykos/array/detail/replicated_state.hpp>
#include <polykos/kernels/detail/launch.hpp>

namespace pk::detail {

/// Throws UsageError unless the launch can reduce to this table, and notes the call. `value_count`
/// is the functor's, or 0.
void check_array_result(const Launch& launch, const ReplicatedState& result, Index value_count);

/// The lanes of a team that keep running values. It depends on the table's size alone.
struct ArrayLanes {
  static ArrayLanes of(Index length, Index element_bytes, int team_size);

  Index length = 0;
  /// Odd, so that neighbouring lanes use different banks.
  Index stride = 1;
  int count = 1;
  /// Zero if not even one lane's values fit the team's memory.
  int shared_bytes = 0;
};

}  // namespace pk::detail
