#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include <polykos/io/checkpoint/lock.hpp>
#include <polykos/io/checkpoint/segments.hpp>

namespace pk::io::detail {

struct CheckpointPaths {
  /// A symbolic link is followed, so that two names for one checkpoint share one lock.
  explicit CheckpointPaths(const std::filesystem::path& path);

  std::filesystem::path newest;
  std::filesystem::path previous;
  std::filesystem::path segments;
  std::filesystem::path lock;
  // These two exist only during a save.
  std::filesystem::path next_newest;
  std::filesystem::path next_previous;
};

/// The files of one checkpoint path, under its lock. Rank 0 holds that, and alone changes them: it
/// calls `stage` and `publish`, and uses `segments`. All ranks make the other calls together.
class CheckpointStore {
 public:
  /// Throws WriteError if the path cannot be written, and UsageError if another run has it.
  CheckpointStore(const std::filesystem::path& path, Ranks ranks, const Warn& warn);

  const CheckpointPaths& paths() const { return paths_; }
  SegmentFile& segments() { return segments_; }
  bool has_files() const;

  /// The newest one that verifies, with a warning if that is the previous one. Throws InputError if
  /// neither does.
  std::unique_ptr<CheckpointFile> open(const Warn& warn);

  /// An empty file for the next checkpoint.
  std::unique_ptr<StagedFile> stage() const;
  /// Makes that the newest. The newest becomes the previous, if it is good.
  void publish(StagedFile& staged);

 private:
  using Stamp = std::pair<std::uintmax_t, std::filesystem::file_time_type>;

  std::unique_ptr<CheckpointFile> verified(const std::filesystem::path& path) const;
  Stamp stamp_of_newest() const;

  Ranks ranks_;
  CheckpointPaths paths_;
  std::optional<CheckpointLock> lock_;
  SegmentFile segments_;
  /// The newest file's size and time when it was last known to be good.
  std::optional<Stamp> good_stamp_;
};

}  // namespace pk::io::detail
