#include <fmt/format.h>

#include <polykos/io/checkpoint.hpp>
#include <polykos/workload/progress.hpp>

namespace pk::workload::detail {
namespace {

// After the first step, a short run is one batch, so its reports cost next to nothing.
Index run_paced(const PacedProgress& progress, Index end,
                const std::function<Index(Index, Index, const ProgressCallback&)>& advance) {
  constexpr double goal_seconds = 1;
  Index step = 0;
  for (Index count = std::min<Index>(end, 1); count > 0;) {
    progress(static_cast<double>(step) / static_cast<double>(end));
    Index steps = 0;
    const double seconds = seconds_for(progress.group, [&] { steps = advance(step, count, {}); });
    step += steps;
    if (steps < count) break;
    const double slowest = std::max(progress.ranks.all_reduce(seconds, std::ranges::max), 1e-6);
    const double fitting =
        std::clamp(static_cast<double>(steps) * goal_seconds / slowest, 1.0, 1e12);
    count = std::min(static_cast<Index>(fitting), end - step);
  }
  return step;
}

}  // namespace

Index run_steps(io::Checkpoint* checkpoint, Index end, const ProgressCallback& progress,
                const std::function<Index(Index, Index, const ProgressCallback&)>& advance) {
  if (checkpoint == nullptr) {
    const auto* paced = progress.target<PacedProgress>();
    return paced != nullptr && end > 0 ? run_paced(*paced, end, advance)
                                       : advance(0, end, progress);
  }
  // A checkpoint asks for few steps at a time, so one report for each is enough.
  return checkpoint->run(end, [&](Index first, Index count) {
    if (progress) progress(static_cast<double>(first) / static_cast<double>(end));
    return advance(first, count, {});
  });
}

void expect_input(io::Checkpoint& checkpoint, const std::string& name, std::uint64_t digest) {
  checkpoint.expect(name + " digest", fmt::format("{:016x}", digest));
}

}  // namespace pk::workload::detail
