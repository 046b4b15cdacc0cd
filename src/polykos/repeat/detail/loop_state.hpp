#pragma once

#include <deque>
#include <optional>
#include <utility>
#include <vector>

#include <polykos/array/detail/replicated_state.hpp>
#include <polykos/repeat/step.hpp>

namespace pk::detail {

/// What one loop keeps on the devices: the step counter, and whether and where it has stopped.
class LoopState {
 public:
  /// The flag comes first, because that is all that other kernels look at.
  struct Stop {
    int flag;
    Index next_step;
  };

  LoopState(const Group& group, bool can_stop);

  Step step() const;
  /// For recording this loop's body.
  StepContext context();

  /// The kernels that give the counter a value, or add to it.
  std::vector<Operation> set_counter(Index value) const;
  std::vector<Operation> add_to_counter(Index amount) const;

  /// Asks the devices whether they have stopped, then waits until at most `unanswered` questions, 0
  /// or 1, are open. Gives the number of the first step that did not start, once that is known.
  std::optional<Index> poll(std::size_t unanswered);

 private:
  void stop_if(std::uint64_t condition);
  std::vector<Operation> change_counter(bool is_relative, Index amount) const;

  ReplicatedState counter_;
  std::optional<ReplicatedState> stop_;
  /// Its mirror has a place for each open question.
  ReplicatedStorage answers_;
  std::deque<std::pair<Ticket, Region>> questions_;
  Index asked_ = 0;
};

}  // namespace pk::detail
