#pragma once

#include <functional>

#include <polykos/repeat/step.hpp>

namespace pk {

/// What a loop's hook sees.
class Progress {
 public:
  /// For a loop that is about to take this step.
  explicit Progress(Index next_step) : next_step_(next_step) {}

  /// All earlier steps are queued, so whatever the hook reads shows their results.
  Index next_step() const { return next_step_; }
  /// Ends the loop when the hook returns.
  void stop() { is_stopped_ = true; }
  /// Whether `stop` was called.
  bool is_stopped() const { return is_stopped_; }

 private:
  Index next_step_;
  bool is_stopped_ = false;
};

/// Where a loop starts, and what the host does between its steps.
struct RepeatOptions {
  /// The number that kernels see in the first step.
  Index first_step = 0;
  /// The hook runs whenever the next step's number is a multiple of this, also after the last step.
  Index hook_every = 0;
  /// Runs on the host between steps, and may do what a step may not: wait, read, write, allocate.
  std::function<void(Progress&)> hook{};
};

namespace detail {

class Resource;

Index run_loop(const Group& group, Index count, bool can_stop,
               const std::function<void(const Step&)>& body, const RepeatOptions& options);
void stop_if(const Resource& condition);

}  // namespace detail
}  // namespace pk
