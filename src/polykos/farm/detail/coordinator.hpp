#pragma once

#include <chrono>
#include <functional>

#include <polykos/farm/collector.hpp>
#include <polykos/farm/detail/task_queues.hpp>

namespace pk::detail {

/// The calling thread's part in a farm's run. On rank 0 it stores results and hands out tasks; on
/// any other it asks for tasks and sends their results.
class Coordinator {
 public:
  Coordinator(TaskQueues& queues, const FarmStages& stages, const Ranks& ranks);

  /// Returns how many results this rank stored. It throws only if a message cannot be passed.
  Index run(const std::function<void()>& look_for_interrupt);

 private:
  using Duration = std::chrono::microseconds;
  /// As a question it asks for the next task, and as an answer it says that none is left.
  static constexpr Index no_task = -1;

  bool pass_messages();
  Index serve(Index task, std::span<const std::byte> result);
  void deliver(const FarmTask& task);
  bool attempt(const std::function<void()>& action);

  TaskQueues& queues_;
  const FarmStages& stages_;
  bool is_first_rank_;
  Duration timeout_;
  Collector collector_;
  Index stored_ = 0;
  bool has_failed_ = false;
};

}  // namespace pk::detail
