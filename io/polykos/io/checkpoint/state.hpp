#pragma once

#include <chrono>
#include <future>
#include <optional>
#include <set>

#include <polykos/farm/interrupt.hpp>
#include <polykos/io/checkpoint.hpp>
#include <polykos/io/checkpoint/deadline.hpp>
#include <polykos/io/checkpoint/snapshot.hpp>
#include <polykos/io/checkpoint/store.hpp>
#include <polykos/io/series/series_state.hpp>

namespace pk::io {

/// Everything behind a Checkpoint.
class Checkpoint::State {
 public:
  using Clock = std::chrono::steady_clock;

  State(const std::filesystem::path& path, CheckpointOptions given);

  /// Throws UsageError until `restore` has shown that the files are this run's.
  void require_restored() const;
  /// Throws UsageError if the run is at a later step than `end`.
  void require_not_past(Index reached, Index end) const;
  /// These throw the failure of a save that has ended. It has once it has on every rank.
  bool is_saving();
  void wait();
  /// Starts a save. None may be running.
  void start_save(Index next_step, bool has_discarded_segments = false);

  /// The parameters that the results depend on.
  detail::CheckpointParameters expected() const;

  /// Cuts the segments file back to these contents.
  void keep_segments(const detail::Checksum& contents);

  /// First, so that a signal is noted even while MPI starts.
  InterruptWatch signals{InterruptWatch::Signals::scheduler};
  /// For the caller's thread, and for the one that saves.
  Ranks ranks;
  Ranks saving_ranks = ranks.duplicate();
  CheckpointOptions options;
  detail::Deadline deadline{options.deadline};
  /// For messages.
  std::string name;
  detail::CheckpointStore store;
  /// What to go on from, until `restore`.
  std::unique_ptr<detail::CheckpointFile> found;
  bool is_restored = false;

  detail::CheckpointParameters parameters;
  /// The names of those that may differ from the file's.
  std::set<std::string> changeable;
  std::vector<detail::CheckpointItem> items;
  std::vector<std::shared_ptr<detail::SeriesState>> series;
  std::optional<Group> group;
  /// What rank 0's segments file holds.
  detail::Checksum segments;

  /// The last step that the checkpoint has heard of.
  Index step = 0;
  Clock::time_point last_due = Clock::now();
  /// The step and the size of the segments in the newest file, or in the running save.
  std::optional<std::pair<Index, Index>> saved;

  detail::Snapshot snapshot;
  bool has_warned_of_pause = false;
  /// The running save's until it has ended.
  std::string relay_warning;
  /// Last, so that the save ends before anything that it uses.
  std::future<void> running;
};

}  // namespace pk::io
