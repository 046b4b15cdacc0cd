#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <string>

#include <polykos/repeat/repeat_options.hpp>
#include <polykos/runtime/group.hpp>

namespace pk {
namespace io {
class Checkpoint;
}

/// Hears how much of a workload the devices have finished, from 0 to 1.
using ProgressCallback = std::function<void(double)>;

namespace workload::detail {

/// Loop options that call `report` a few dozen times, or never if it is empty.
inline RepeatOptions reporting_to(const ProgressCallback& report, const Group& group, Index steps,
                                  Index first = 0) {
  if (!report) return {.first_step = first};
  constexpr Index reports = 40;
  return {.first_step = first,
          .hook_every = std::max<Index>(steps / reports, 1),
          .hook = [=](Progress& progress) {
            group.fence();
            report(static_cast<double>(progress.next_step() - first) / static_cast<double>(steps));
          }};
}

/// A ProgressCallback that `run_steps` calls about once a second, however many steps there are.
struct PacedProgress {
  void operator()(double done) const { report(done); }

  ProgressCallback report;
  /// The workload's, and its ranks with messages of their own.
  Group group;
  Ranks ranks;
};

/// Takes a workload from the checkpoint's step, or from 0 if it is null, to step `end`.
/// `advance(first, count, report)` runs so many steps, tells `report` how far it is unless that is
/// empty, and returns how many ran. Fewer end the run.
Index run_steps(io::Checkpoint* checkpoint, Index end, const ProgressCallback& progress,
                const std::function<Index(Index, Index, const ProgressCallback&)>& advance);

/// Makes the checkpoint refuse other input, by the digest of its values.
void expect_input(io::Checkpoint& checkpoint, const std::string& name, std::uint64_t digest);

/// The seconds that `work` takes on idle devices, until they are idle again.
inline double seconds_for(const Group& group, const std::function<void()>& work) {
  group.fence();
  const auto start = std::chrono::steady_clock::now();
  work();
  group.fence();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace workload::detail
}  // namespace pk
