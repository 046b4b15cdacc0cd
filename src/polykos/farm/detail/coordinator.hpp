#pragma once

#include <chrono>
#include <functional>

#include <polykos/farm/collector.hpp>
#include <polykos/farm/detail/task_queues.hpp>

namespace pk::detail {

/// How many tasks another rank gets for one request, when so many are left. Rank 0 then answers
/// about as often on any number of ranks, and the last tasks still go one by one.
Index tasks_at_once(Index left, int ranks);

/// The calling thread's part in a farm's run. On rank 0 it stores results and hands out tasks; on
/// any other it asks for tasks, and sends or stores their results.
class Coordinator {
 public:
  /// With a handler, each rank stores its own results, and rank 0's takes their messages.
  Coordinator(TaskQueues& queues, const FarmStages& stages, const Ranks& ranks, Index tasks,
              const Collector::Handler* handler);

  Collector& collector() { return collector_; }

  /// Returns how many results this rank stored. It throws only if a message cannot be passed.
  Index run(const std::function<void()>& look_for_interrupt);

 private:
  using Duration = std::chrono::microseconds;
  /// As a question it asks for the next task, and as an answer it says that none is left.
  static constexpr Index no_task = -1;

  bool pass_messages();
  Index serve(Index subject, std::span<const std::byte> bytes);
  void deliver(const FarmTask& task);
  bool attempt(const std::function<void()>& action);

  TaskQueues& queues_;
  const FarmStages& stages_;
  const Collector::Handler* handler_;
  Index tasks_;
  int rank_count_;
  bool is_first_rank_;
  Duration timeout_;
  Collector collector_;
  Index stored_ = 0;
  bool has_failed_ = false;
};

}  // namespace pk::detail
