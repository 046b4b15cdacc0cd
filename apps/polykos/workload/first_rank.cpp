#include <algorithm>
#include <functional>
#include <utility>

#include <polykos/io/checkpoint.hpp>
#include <polykos/workload/first_rank.hpp>

namespace pk::workload::detail {

std::uint64_t sum_over(const Ranks& ranks, std::uint64_t term) {
  return ranks.all_reduce(term, std::plus());
}

FirstRankSaves::FirstRankSaves(Ranks ranks, io::Checkpoint* checkpoint)
    : ranks_(std::move(ranks)),
      checkpoint_(checkpoint),
      every_(from_first_rank(ranks_, checkpoint != nullptr ? checkpoint->options().every : -1)) {
  if (every_ >= 0) signals_.emplace(InterruptWatch::Signals::scheduler);
  every_ = std::max<Index>(every_, 0);
}

void FirstRankSaves::finish(Index step, bool was_cut_short) const {
  if (!signals_) return;
  if (checkpoint_ != nullptr) checkpoint_->save_and_wait(step);
  const int signal =
      ranks_.all_reduce(was_cut_short ? signals_->signal() : 0,
                        [](int lower, int higher) { return lower != 0 ? lower : higher; });
  if (signal == 0) return;
  if (checkpoint_ != nullptr) {
    // The checkpoint hears only this process's signals.
    InterruptWatch::fire(signal);
    checkpoint_->stop_if_signalled(step);
  }
  throw io::Stopped(signal, "stopped, and saved by rank 0; resume to go on", step);
}

}  // namespace pk::workload::detail
