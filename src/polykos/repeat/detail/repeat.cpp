#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <optional>

#include <polykos/repeat/balance.hpp>
#include <polykos/repeat/detail/loop_state.hpp>
#include <polykos/repeat/detail/recorder.hpp>
#include <polykos/repeat/detail/replay.hpp>
#include <polykos/repeat/repeat_options.hpp>

namespace pk::detail {
namespace {

/// Several steps as one graph. The devices join at its ends, so more steps are faster to run, and
/// slower to build.
struct Batch {
  Index steps = 0;
  std::unique_ptr<Replay> replay;
  Index launches = 0;
};

class Loop {
 public:
  Loop(const Group& group, Index count, bool can_stop, const std::function<void(const Step&)>& body,
       const RepeatOptions& options)
      : group_(group),
        state_(*Internals::state(group)),
        body_(body),
        options_(options),
        can_stop_(can_stop),
        device_(group, can_stop),
        next_(options.first_step),
        end_(options.first_step + count) {}

  /// Returns the number of the first step that did not start.
  Index run() {
    set_counter();
    while (next_ < end_ && !stopped_at_) {
      const Index every = options_.hook ? options_.hook_every : 0;
      const Index pause = every > 0 ? next_ + std::min(end_ - next_, every - next_ % every) : end_;
      run_until(pause);
      if (!stopped_at_) stopped_at_ = device_.poll(0);
      if (stopped_at_ || every == 0 || next_ % every != 0) continue;
      Progress progress(next_);
      options_.hook(progress);
      if (progress.is_stopped()) break;
    }
    return stopped_at_.value_or(next_);
  }

 private:
  Recording record_step() {
    return record(state_, device_.context(), [&] { body_(device_.step()); });
  }

  void issue(const std::vector<Operation>& operations) {
    for (const Operation& operation : operations) state_.emit(operation);
  }

  void issue_step(const Recording& step) {
    issue(with_step_offset(step.operations, next_ - counter_));
    ++next_;
  }

  void set_counter() {
    issue(device_.set_counter(next_));
    counter_ = next_;
  }

  // The first step loads kernels and proves routes, which neither a graph nor a timing may include.
  void run_until(Index pause) {
    if (next_ == options_.first_step) issue_step(record_step());
    while (next_ < pause && state_.steps_to_measure() > 0 && !state_.is_timing()) {
      stopped_at_ = device_.poll(0);
      if (stopped_at_) return;
      --state_.steps_to_measure();
      measure_balance(group_, [&] { issue_step(record_step()); });
    }
    if (next_ == pause) return;

    // After each hook the body runs again, to see that the recording still holds.
    Recording step = record_step();
    if (recording_) require_same_step(*recording_, step);
    if (pause - next_ > 1) require_same_step(step, record_step());
    if (!recording_ || layout_version_ != state_.layout_version()) {
      recording_ = std::move(step);
      layout_version_ = state_.layout_version();
      short_batch_ = {};
      long_batch_ = {};
    }
    replay(*recording_, pause);
  }

  // A short graph is quick to build, and keeps the devices busy while the long one is built.
  void replay(const Recording& step, Index pause) {
    if (short_batch_.steps == 0) choose_batch_sizes(step, pause);
    if (end_ - next_ == 1) issue_step(step);
    while ((pause - next_) % short_batch_.steps != 0) issue_step(step);
    if (next_ < pause && counter_ != next_) set_counter();
    while (next_ < pause && !stopped_at_) {
      const bool is_long = short_batch_.launches >= launches_before_long_ &&
                           long_batch_.steps > short_batch_.steps &&
                           (pause - next_) % long_batch_.steps == 0;
      launch(is_long ? long_batch_ : short_batch_, step);
      // The answer about the batch before, so that the devices always have one queued.
      stopped_at_ = device_.poll(1);
    }
  }

  void choose_batch_sizes(const Recording& step, Index pause) {
    constexpr Index most_operations = 512;
    // Ranks have different operations, but must ask after the same steps whether to stop.
    const Index operations = state_.spans_ranks() ? 32 : std::ssize(step.operations);
    const Index affordable = most_operations / std::max<Index>(operations, 1);
    const Index left = end_ - next_;
    const Index steps =
        std::clamp<Index>(std::min({affordable / 4, left / 4, pause - next_}), 1, 4);
    short_batch_.steps = steps;
    long_batch_.steps = steps * std::clamp<Index>(std::min(affordable, left / 8) / steps, 1, 8);
    // A loop that can stop has one batch queued, so the devices wait while the long graph is built.
    // One of its operations costs about as much as it saves on a launch.
    launches_before_long_ =
        can_stop_ ? long_batch_.steps * operations : 4 * long_batch_.steps / steps;
  }

  void launch(Batch& batch, const Recording& step) {
    if (batch.launches++ == 0) build(batch, step);
    batch.replay->run();
    counter_ = next_ += batch.steps;
  }

  void build(Batch& batch, const Recording& step) {
    std::vector<Operation> operations;
    const auto append = [&](std::vector<Operation> more) {
      std::ranges::move(more, std::back_inserter(operations));
    };
    for (Index offset = 0; offset < batch.steps; ++offset) {
      append(with_step_offset(step.operations, offset));
    }
    append(device_.add_to_counter(batch.steps));
    batch.replay = std::make_unique<Replay>(state_, std::move(operations));
  }

  const Group& group_;
  GroupState& state_;
  const std::function<void(const Step&)>& body_;
  const RepeatOptions& options_;
  bool can_stop_;
  LoopState device_;
  Index next_;
  Index end_;
  /// What the devices' counter will hold once all that is queued has run.
  Index counter_ = 0;
  std::optional<Index> stopped_at_;
  std::optional<Recording> recording_;
  int layout_version_ = 0;
  Batch short_batch_;
  Batch long_batch_;
  Index launches_before_long_ = 0;
};

void require_valid(Index count, const RepeatOptions& options) {
  if (count < 0 || options.first_step < 0 ||
      count > std::numeric_limits<Index>::max() - options.first_step) {
    throw UsageError(
        fmt::format("a loop cannot run {} steps from step {}", count, options.first_step));
  }
  if (options.hook && options.hook_every < 1) {
    throw UsageError("a loop with a hook needs hook_every to be at least 1");
  }
}

}  // namespace

Index run_loop(const Group& group, Index count, bool can_stop,
               const std::function<void(const Step&)>& body, const RepeatOptions& options) {
  GroupState& state = *Internals::state(group);
  state.require_outside_step("starts another loop");
  require_valid(count, options);
  try {
    return Loop(group, count, can_stop, body, options).run() - options.first_step;
  } catch (...) {
    // Exchanges may have been recorded and never run.
    for (const auto& [id, resource] : state.resources()) resource->mark_written();
    throw;
  }
}

void stop_if(const Resource& condition) {
  const StepContext* step = condition.group_state().step();
  if (step == nullptr || !step->stop_if) {
    throw UsageError("stop_if works only in a step of repeat_until, on the loop's own group");
  }
  step->stop_if(condition.id());
}

}  // namespace pk::detail
