#pragma once

#include <cstdint>
#include <optional>

#include <polykos/comm/agreement.hpp>
#include <polykos/comm/ranks.hpp>
#include <polykos/farm/interrupt.hpp>

// For workloads whose results go to rank 0. All ranks make each of these calls together.
namespace pk {
namespace io {
class Checkpoint;
}

namespace workload::detail {

/// Of every rank's term, wrapping around as a digest does.
std::uint64_t sum_over(const Ranks& ranks, std::uint64_t term);

/// Every rank's part in a checkpoint that rank 0 alone holds.
class FirstRankSaves {
 public:
  /// The checkpoint is null on other ranks, and on all if nothing is saved.
  FirstRankSaves(Ranks ranks, io::Checkpoint* checkpoint);

  bool is_on() const { return signals_.has_value(); }
  /// As in CheckpointOptions.
  Index every() const { return every_; }
  /// Whether this rank has been told to save and stop. Any thread may ask, at any time.
  bool is_signalled() const { return signals_ && signals_->has_fired(); }

  /// Waits for the last save. If a signal has cut any rank's work short, all then throw Stopped.
  void finish(Index step, bool was_cut_short) const;

 private:
  Ranks ranks_;
  io::Checkpoint* checkpoint_;
  Index every_;
  std::optional<InterruptWatch> signals_;
};

}  // namespace workload::detail
}  // namespace pk
