#include <algorithm>
#include <chrono>
#include <utility>

#include <polykos/batcher/detail/dispatcher.hpp>
#include <polykos/runtime/detail/group_state.hpp>
#include <polykos/support/thread.hpp>

namespace pk::detail {

Dispatcher::Dispatcher(const Group& device, BatcherPlan plan)
    : pipeline_(device, std::move(plan)),
      inputs_(pipeline_.pinned_inputs()),
      outputs_(pipeline_.pinned_outputs()),
      queue_(pipeline_.plan().options.queue_size, Internals::state(device)->options().wait),
      last_batch_(pipeline_.plan().bytes.state > 0 ? pipeline_.plan().channels.size() : 0),
      thread_(start_thread("a batcher's device", [this] { run(); })) {}

Dispatcher::~Dispatcher() {
  queue_.close();
  thread_.join();
}

// An idle device never waits for more items: batches grow only because it is busy.
void Dispatcher::run() {
  pipeline_.group().place_this_thread({});
  for (;;) {
    queue_.take(waiting_);
    if (can_start()) {
      choose(pipeline_.next_items());
      pipeline_.start();
    } else if (pipeline_.in_flight() > 0) {
      const Pipeline::Turn& turn = pipeline_.finish();
      queue_.finish(turn.items, turn.failure);
      linger(std::ssize(turn.items));
    } else if (!queue_.await_request()) {
      return;
    }
  }
}

// Threads that wait for each result send their next item within microseconds. If the dispatcher
// went straight to waiting for the device, those would sit here until another batch had ended.
void Dispatcher::linger(Index finished) {
  using Clock = std::chrono::steady_clock;
  if (pipeline_.in_flight() == 0 || pipeline_.is_large(finished)) return;
  const Index expected = std::ssize(waiting_) + finished;
  const Clock::time_point deadline = Clock::now() + std::chrono::microseconds(6);
  while (std::ssize(waiting_) < expected && Clock::now() < deadline) queue_.take(waiting_);
}

bool Dispatcher::can_start() const {
  const Index count = std::min(std::ssize(waiting_), pipeline_.plan().options.batch_size);
  return count > 0 && pipeline_.has_room(count);
}

void Dispatcher::choose(std::vector<SlotQueue::Request>& items) {
  const BatcherPlan& plan = pipeline_.plan();
  const Index batch = ++batches_;
  items.clear();
  passed_over_.clear();
  bool is_one_run = true;
  while (!waiting_.empty() && std::ssize(items) < plan.options.batch_size) {
    const SlotQueue::Request next = waiting_.front();
    const bool follows = items.empty() || next.slot == items.back().slot + 1;
    // A long run of slots is one plain copy, which a stray item would spoil.
    if (is_one_run && !follows && pipeline_.is_large(std::ssize(items))) break;
    waiting_.pop_front();
    // The items of a batch run side by side, so two of them must not share a state.
    if (!last_batch_.empty() &&
        std::exchange(last_batch_[next.channel - plan.channels.begin], batch) == batch) {
      passed_over_.push_back(next);
    } else {
      items.push_back(next);
      is_one_run = is_one_run && follows;
    }
  }
  waiting_.insert(waiting_.begin(), passed_over_.begin(), passed_over_.end());
}

}  // namespace pk::detail
