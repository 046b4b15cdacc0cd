#include <algorithm>
#include <chrono>
#include <numeric>
#include <utility>

#include <polykos/farm/detail/task_queues.hpp>
#include <polykos/farm/detail/worker_state.hpp>
#include <polykos/support/detail/error_kind.hpp>

namespace pk::detail {
namespace {

constexpr double rounds_ahead_per_device = 2;

}  // namespace

TaskQueues::TaskQueues(std::optional<Index> tasks, int devices, int workers)
    : wake_worker_(workers),
      end_task_(tasks.value_or(0)),
      awaits_supply_(!tasks),
      rounds_on_device_(devices),
      is_computing_(workers),
      free_outboxes_(workers, std::vector<int>(WorkerState::outbox_count)) {
  for (std::vector<int>& outboxes : free_outboxes_) std::iota(outboxes.begin(), outboxes.end(), 0);
}

bool TaskQueues::has_room() const {
  return waiting_share_ < rounds_ahead_per_device * static_cast<double>(rounds_on_device_.size());
}

bool TaskQueues::needs_task() const {
  return awaits_supply_ && !is_stopping_ && next_task_ == end_task_ && idle_loaders_ > 0 &&
         has_room();
}

std::optional<Index> TaskQueues::give_away(const std::function<Index(Index)>& how_many) {
  const std::lock_guard lock(mutex_);
  if (is_stopping_ || has_no_more_tasks()) return std::nullopt;
  const Index task = std::exchange(next_task_, next_task_ + how_many(end_task_ - next_task_));
  if (has_no_more_tasks()) {
    wake_loaders_.notify_all();
    wake_workers();
  }
  return task;
}

bool TaskQueues::wants_task() {
  const std::lock_guard lock(mutex_);
  return needs_task();
}

void TaskQueues::supply(Interval tasks) {
  const std::lock_guard lock(mutex_);
  awaits_supply_ = !tasks.empty();
  if (awaits_supply_) {
    next_task_ = tasks.begin;
    end_task_ = tasks.end;
  }
  wake_loaders_.notify_all();
  wake_workers();
}

std::optional<Index> TaskQueues::next_to_load() {
  std::unique_lock lock(mutex_);
  const auto is_done = [&] { return is_stopping_ || has_no_more_tasks(); };
  ++idle_loaders_;
  while (!is_done() && (!has_room() || next_task_ == end_task_)) {
    if (needs_task()) wake_writer_.notify_one();
    wake_loaders_.wait(lock);
  }
  --idle_loaders_;
  if (is_done()) return std::nullopt;
  ++loading_;
  const Index task = next_task_++;
  if (needs_task()) wake_writer_.notify_one();
  return task;
}

void TaskQueues::post_input(std::optional<FarmTask> task) {
  const std::lock_guard lock(mutex_);
  --loading_;
  if (task) {
    waiting_share_ += task->share;
    inputs_.push_back(std::move(*task));
  }
  wake_workers();
  if (has_no_more_inputs()) wake_writer_.notify_one();
}

bool TaskQueues::has_no_more_inputs() const {
  return is_stopping_ || (has_no_more_tasks() && loading_ == 0 && inputs_.empty());
}

bool TaskQueues::can_start(int worker) const {
  return !is_computing_[worker] && !free_outboxes_[worker].empty();
}

int TaskQueues::next_worker() const {
  int best = -1;
  for (int worker = 0; worker < std::ssize(is_computing_); ++worker) {
    if (can_start(worker) && (best < 0 || load_of(worker) < load_of(best))) best = worker;
  }
  return best;
}

// One at a time, and each wakes the next: waking them all for every task would cap the farm's rate.
void TaskQueues::wake_workers() {
  if (has_no_more_inputs()) {
    for (std::condition_variable& wake : wake_worker_) wake.notify_one();
  } else if (const int worker = inputs_.empty() ? -1 : next_worker(); worker >= 0) {
    wake_worker_[worker].notify_one();
  }
}

std::optional<Round> TaskQueues::next_to_compute(int worker) {
  std::unique_lock lock(mutex_);
  // Without turns, the first few tasks could all land on one device while the others stand idle.
  const auto has_turn = [&] {
    return !inputs_.empty() && can_start(worker) && load_of(worker) == load_of(next_worker());
  };
  wake_worker_[worker].wait(lock, [&] { return has_no_more_inputs() || has_turn(); });
  if (has_no_more_inputs()) return std::nullopt;

  // The outbox that was freed last, so that the others get memory only if the writer lags.
  Round round{worker, free_outboxes_[worker].back()};
  free_outboxes_[worker].pop_back();
  double share = 0;
  while (!inputs_.empty() && share + inputs_.front().share <= 1) {
    share += inputs_.front().share;
    round.tasks.push_back(std::move(inputs_.front()));
    inputs_.pop_front();
  }
  waiting_share_ = inputs_.empty() ? 0 : waiting_share_ - share;
  is_computing_[worker] = true;
  ++rounds_on_device_[device_of(worker)];
  wake_loaders_.notify_all();
  wake_workers();
  return round;
}

void TaskQueues::post_results(Round round) {
  const std::lock_guard lock(mutex_);
  is_computing_[round.worker] = false;
  --rounds_on_device_[device_of(round.worker)];
  results_.push_back(std::move(round));
  wake_writer_.notify_one();
  wake_workers();
}

std::optional<Round> TaskQueues::next_to_store(std::chrono::microseconds timeout) {
  std::unique_lock lock(mutex_);
  if (results_.empty() && !needs_task()) wake_writer_.wait_for(lock, timeout);
  if (results_.empty()) return std::nullopt;
  Round round = std::move(results_.front());
  results_.pop_front();
  return round;
}

void TaskQueues::free_outbox(const Round& round) {
  const std::lock_guard lock(mutex_);
  free_outboxes_[round.worker].push_back(round.outbox);
  wake_workers();
}

bool TaskQueues::is_finished() {
  const std::lock_guard lock(mutex_);
  return has_no_more_inputs() && results_.empty() && std::ranges::max(rounds_on_device_) == 0;
}

void TaskQueues::note_failure(Index task, const std::exception_ptr& error) {
  const std::lock_guard lock(mutex_);
  failures_.push_back({task, message_of(error), error});
}

void TaskQueues::stop(const std::exception_ptr& error) {
  const std::lock_guard lock(mutex_);
  if (!fatal_error_) fatal_error_ = error;
  is_stopping_ = true;
  wake_loaders_.notify_all();
  wake_workers();
}

std::vector<FarmReport::Failure> TaskQueues::failures() {
  const std::lock_guard lock(mutex_);
  if (fatal_error_) failures_.push_back({whole_run, message_of(fatal_error_), fatal_error_});
  return std::move(failures_);
}

}  // namespace pk::detail
