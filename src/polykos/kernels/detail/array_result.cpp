#include <fmt/format.h>

#include <bit>
#include <cstdint>

#include <polykos/backend/detail/atomics.hpp>
#include <polykos/kernels/detail/array_result.hpp>

namespace pk::detail {

void check_array_result(const Launch& launch, const ReplicatedState& result, Index value_count) {
  constexpr Index longest = 65536;
  const auto refuse = [&](const std::string& cause) {
    throw UsageError(
        fmt::format("kernel '{}' cannot reduce to '{}', {}", launch.label(), result.name(), cause));
  };
  if (&result.group_state() != &launch.group()) refuse("which is on another group");
  if (result.count() > longest) {
    refuse(fmt::format("which has more than {} elements; use pk::scatter_add", longest));
  }
  if (value_count > result.count()) {
    refuse(
        fmt::format("which has {} elements; its value_count is {}", result.count(), value_count));
  }
  launch.group().note({launch.label(), {result.as_argument()}});
}

ArrayLanes ArrayLanes::of(Index length, Index element_bytes, int team_size) {
  ArrayLanes lanes{length, length | 1};
  const Index lane_bytes = lanes.stride * element_bytes;
  const Index fitting = team_size > 1 ? most_team_memory / lane_bytes : 0;
  if (fitting == 0) return lanes;
  lanes.count = static_cast<int>(std::bit_floor<std::uint64_t>(lesser<Index>(fitting, team_size)));
  lanes.shared_bytes = static_cast<int>(lanes.count * lane_bytes);
  return lanes;
}

}  // namespace pk::detail
