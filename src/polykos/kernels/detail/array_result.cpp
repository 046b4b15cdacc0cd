#include <fmt/format.h>

#include <polykos/kernels/detail/array_result.hpp>

namespace pk::detail {

void claim_array_result(const Launch& launch, const ReplicatedState& result) {
  constexpr Index longest = 65536;
  const auto refuse = [&](const std::string& cause) {
    throw UsageError(
        fmt::format("kernel '{}' cannot reduce to '{}', {}", launch.label(), result.name(), cause));
  };
  if (&result.group_state() != &launch.group()) refuse("which is on another group");
  if (result.count() > longest) {
    refuse(fmt::format("which has more than {} elements; use pk::scatter_add", longest));
  }
  launch.group().note({launch.label(), {result.as_argument()}});
}

}  // namespace pk::detail
