#include <fmt/format.h>

#include <utility>

#include <polykos/farm/detail/worker_state.hpp>
#include <polykos/support/error.hpp>
#include <polykos/trace/detail/annotation.hpp>

namespace pk::detail {
namespace {

template <class T>
class ScopedValue {
 public:
  ScopedValue(T& variable, T value) : variable_(variable), old_(std::exchange(variable, value)) {}
  ~ScopedValue() { variable_ = old_; }
  ScopedValue(const ScopedValue&) = delete;
  ScopedValue& operator=(const ScopedValue&) = delete;

 private:
  T& variable_;
  T old_;
};

}  // namespace

WorkerState::WorkerState(const Group& parent, DeviceId device)
    : device_(device),
      group_(parent.subgroup({device})),
      memory_(devices(), {}, "a task's memory"),
      outboxes_(outbox_count, Arena(devices(), {{}, true}, "a task's results")),
      staging_({Internals::state(group_), &devices().executor()}) {}

void WorkerState::begin_task(int outbox, const std::atomic<bool>& is_stopping) {
  outbox_ = outbox;
  is_stopping_ = &is_stopping;
  memory_.reset();
  outboxes_[outbox].reset();
}

void* WorkerState::handle(Library library, const Space& space) {
  std::unique_ptr<LibraryHandle>& handle = handles_[static_cast<int>(library)];
  if (!handle) handle = make_library_handle(library, space, group_.info({}).gpu);
  return handle->get();
}

void WorkerState::dispatch(const std::string& label, const Work& work) {
  if (is_dispatching_) require_top_level("launch");
  const ScopedValue dispatching(is_dispatching_, true);
  if (capturing_on_ != nullptr) {
    const ScopedLabel labelled(label);
    return work(*capturing_on_);
  }
  devices().executor().issue({{}, label, {}, work});
  if (group_.is_simulated()) devices().await_all();
}

void WorkerState::run_step(const std::function<void()>& step, const Space* space) {
  const ScopedValue stepping(is_in_step_, true);
  const ScopedValue capturing(capturing_on_, space);
  step();
}

void WorkerState::require_top_level(std::string_view action) const {
  if (!is_dispatching_ && !is_in_step_) return;
  throw UsageError(fmt::format("a worker cannot {} inside {}; do that before or after it", action,
                               is_dispatching_ ? "a launch" : "a repeated step"));
}

}  // namespace pk::detail
