#include <optional>
#include <utility>

#include <polykos/farm/detail/storer.hpp>

namespace pk::detail {

Storer::Storer(Board& board, const FarmStages& stages, const Ranks& ranks)
    : board_(board),
      stages_(stages),
      is_first_rank_(ranks.rank() == 0),
      patience_(is_first_rank_ && ranks.size() > 1 ? Funnel::nap : std::chrono::milliseconds(10)),
      funnel_(ranks, [this](Index task, auto bytes) { return serve(task, bytes); }) {}

Index Storer::run(const std::function<void()>& look_for_interrupt) {
  while (!board_.is_finished()) {
    look_for_interrupt();
    const bool had_message = talk();
    std::optional<Round> round = board_.next_to_store(had_message ? Pause{} : patience_);
    if (!round) continue;
    for (const FarmTask& task : std::exchange(round->tasks, {})) {
      deliver(task);
      talk();
    }
    board_.free_outbox(*round);
  }
  funnel_.finish([&] {
    look_for_interrupt();
    return board_.is_stopping().load();
  });
  return stored_;
}

bool Storer::talk() {
  const bool had_message = funnel_.poll();
  if (board_.is_stopping()) {
    funnel_.halt();
  } else if (funnel_.is_halted()) {
    board_.stop();
  } else if (!is_first_rank_ && board_.wants_task()) {
    const Index task = funnel_.ask(no_task);
    board_.supply(task == no_task ? std::nullopt : std::optional(task));
  }
  return had_message;
}

Index Storer::serve(Index task, std::span<const std::byte> result) {
  if (task == no_task) return funnel_.is_halted() ? no_task : board_.give_away().value_or(no_task);
  if (attempt([&] { stages_.store_packed(task, result); })) ++stored_;
  return no_task;
}

void Storer::deliver(const FarmTask& task) {
  Ranks::Bytes result;
  if (is_first_rank_) {
    if (attempt([&] { stages_.store(task); })) ++stored_;
  } else if (attempt([&] { result = stages_.pack(task); })) {
    funnel_.tell(task.number, std::move(result));
  }
}

// After a failure the remaining results are dropped, so that all ranks still reach the end.
bool Storer::attempt(const std::function<void()>& action) {
  try {
    if (!has_failed_) action();
  } catch (...) {
    has_failed_ = true;
    board_.stop(std::current_exception());
  }
  return !has_failed_;
}

}  // namespace pk::detail
