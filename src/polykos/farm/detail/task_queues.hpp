#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <vector>

#include <polykos/farm/farm.hpp>

namespace pk::detail {

/// The tasks that a worker computes together, and the outbox that their downloads use.
struct Round {
  int worker = 0;
  int outbox = 0;
  std::vector<FarmTask> tasks{};
};

/// The queues between the threads of one run of a farm. All of them are bounded, and any thread may
/// call anything. Worker `w` belongs to device `w % devices`.
class TaskQueues {
 public:
  /// Without a number of tasks, they come a few at a time through `supply`.
  TaskQueues(std::optional<Index> tasks, int devices, int workers);

  /// Takes the next `how_many(left)` tasks away for another rank, and returns the first.
  std::optional<Index> give_away(const std::function<Index(Index left)>& how_many);
  /// Whether a loader has room, and waits for `supply`.
  bool wants_task();
  /// None means that no more will come.
  void supply(Interval tasks);

  /// Waits until there is room for another input. Nothing means that the loader is done.
  std::optional<Index> next_to_load();
  /// Ends a load, with no task if it failed.
  void post_input(std::optional<FarmTask> task);

  /// Waits for inputs, a free outbox and this device's turn. Nothing means that the worker is done.
  std::optional<Round> next_to_compute(int worker);
  /// Ends a round, with the tasks that have a result.
  void post_results(Round round);

  /// Waits only so long for results, so that the caller can look for Ctrl-C and messages between.
  std::optional<Round> next_to_store(std::chrono::microseconds timeout);
  void free_outbox(const Round& round);
  /// Whether no more results will come.
  bool is_finished();

  void note_failure(Index task, const std::exception_ptr& error);
  /// Lets no more tasks start. The first `error` is kept for `failures`.
  void stop(const std::exception_ptr& error = nullptr);
  const std::atomic<bool>& is_stopping() const { return is_stopping_; }
  /// The failed tasks. An error that stopped the run is among them, as that of `whole_run`.
  std::vector<FarmReport::Failure> failures();
  static constexpr Index whole_run = -1;

 private:
  bool has_room() const;
  bool needs_task() const;
  bool has_no_more_tasks() const { return next_task_ == end_task_ && !awaits_supply_; }
  bool has_no_more_inputs() const;
  bool can_start(int worker) const;
  /// A worker that can start, on a device with the least to do; -1 if there is none.
  int next_worker() const;
  void wake_workers();
  int load_of(int worker) const { return rounds_on_device_[device_of(worker)]; }
  int device_of(int worker) const { return worker % static_cast<int>(rounds_on_device_.size()); }

  std::mutex mutex_;
  std::condition_variable wake_loaders_;
  std::vector<std::condition_variable> wake_worker_;
  std::condition_variable wake_writer_;
  std::atomic<bool> is_stopping_{false};

  Index next_task_ = 0;
  Index end_task_;
  bool awaits_supply_;
  int idle_loaders_ = 0;
  int loading_ = 0;
  std::deque<FarmTask> inputs_;
  double waiting_share_ = 0;
  std::vector<int> rounds_on_device_;
  std::vector<bool> is_computing_;
  std::vector<std::vector<int>> free_outboxes_;
  std::deque<Round> results_;
  std::vector<FarmReport::Failure> failures_;
  std::exception_ptr fatal_error_;
};

}  // namespace pk::detail
