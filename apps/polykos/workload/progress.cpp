#include <fmt/format.h>

#include <polykos/io/checkpoint.hpp>
#include <polykos/workload/progress.hpp>

namespace pk::workload::detail {

Index run_steps(io::Checkpoint* checkpoint, Index end, const ProgressCallback& progress,
                const std::function<Index(Index, Index, const ProgressCallback&)>& advance) {
  if (checkpoint == nullptr) return advance(0, end, progress);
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
