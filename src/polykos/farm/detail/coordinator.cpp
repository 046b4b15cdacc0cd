#include <algorithm>
#include <optional>
#include <utility>

#include <polykos/farm/detail/coordinator.hpp>
#include <polykos/support/error.hpp>

namespace pk::detail {

Index tasks_at_once(Index left, int ranks) {
  return std::max<Index>(std::min<Index>(left / ranks / 16, ranks / 8), 1);
}

Coordinator::Coordinator(TaskQueues& queues, const FarmStages& stages, const Ranks& ranks,
                         Index tasks, const Collector::Handler* handler)
    : queues_(queues),
      stages_(stages),
      handler_(handler),
      tasks_(tasks),
      rank_count_(ranks.size()),
      is_first_rank_(ranks.rank() == 0),
      timeout_(is_first_rank_ && ranks.size() > 1 ? Collector::poll_interval
                                                  : std::chrono::milliseconds(10)),
      collector_(ranks, [this](Index task, auto bytes) { return serve(task, bytes); }) {}

Index Coordinator::run(const std::function<void()>& look_for_interrupt) {
  while (!queues_.is_finished()) {
    look_for_interrupt();
    const bool had_message = pass_messages();
    std::optional<Round> round = queues_.next_to_store(had_message ? Duration{} : timeout_);
    if (!round) continue;
    for (const FarmTask& task : std::exchange(round->tasks, {})) {
      deliver(task);
      pass_messages();
    }
    queues_.free_outbox(*round);
  }
  collector_.finish([&] {
    look_for_interrupt();
    return queues_.is_stopping().load();
  });
  return stored_;
}

bool Coordinator::pass_messages() {
  const bool had_message = collector_.poll();
  if (queues_.is_stopping()) {
    collector_.halt();
  } else if (collector_.is_halted()) {
    queues_.stop();
  } else if (!is_first_rank_ && queues_.wants_task()) {
    const Index task = collector_.ask(no_task);
    queues_.supply(task == no_task
                       ? Interval{}
                       : Interval{task, task + tasks_at_once(tasks_ - task, rank_count_)});
  }
  return had_message;
}

Index Coordinator::serve(Index subject, std::span<const std::byte> bytes) {
  if (subject == no_task) {
    if (collector_.is_halted()) return no_task;
    return queues_.give_away([&](Index left) { return tasks_at_once(left, rank_count_); })
        .value_or(no_task);
  }
  Index answer = no_task;
  attempt([&] {
    if (handler_ == nullptr) {
      stages_.store_packed(subject, bytes);
      ++stored_;
    } else if (*handler_) {
      answer = (*handler_)(subject, bytes);
    } else {
      throw UsageError("a farm's store sent a message that nothing takes; call on_message first");
    }
  });
  return answer;
}

void Coordinator::deliver(const FarmTask& task) {
  Ranks::Bytes result;
  if (is_first_rank_ || handler_ != nullptr) {
    if (attempt([&] { stages_.store(task); })) ++stored_;
  } else if (attempt([&] { result = stages_.pack(task); })) {
    collector_.tell(task.number, std::move(result));
  }
}

// After a failure the remaining results are dropped, so that all ranks still reach the end.
bool Coordinator::attempt(const std::function<void()>& action) {
  try {
    if (!has_failed_) action();
  } catch (...) {
    has_failed_ = true;
    queues_.stop(std::current_exception());
  }
  return !has_failed_;
}

}  // namespace pk::detail
