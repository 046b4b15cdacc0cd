#pragma once

#include <chrono>
#include <functional>

#include <polykos/farm/detail/board.hpp>
#include <polykos/farm/funnel.hpp>

namespace pk::detail {

/// The calling thread's part in a farm's run. On rank 0 it stores results and hands out tasks; on
/// any other it asks for tasks and sends their results.
class Storer {
 public:
  Storer(Board& board, const FarmStages& stages, const Ranks& ranks);

  /// Returns how many results this rank stored. It throws only if a message cannot be passed.
  Index run(const std::function<void()>& look_for_interrupt);

 private:
  using Pause = std::chrono::microseconds;
  /// As a question it asks for the next task, and as an answer it says that none is left.
  static constexpr Index no_task = -1;

  bool talk();
  Index serve(Index task, std::span<const std::byte> result);
  void deliver(const FarmTask& task);
  bool attempt(const std::function<void()>& action);

  Board& board_;
  const FarmStages& stages_;
  bool is_first_rank_;
  Pause patience_;
  Funnel funnel_;
  Index stored_ = 0;
  bool has_failed_ = false;
};

}  // namespace pk::detail
