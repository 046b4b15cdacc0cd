#pragma once

#include <functional>
#include <future>
#include <memory>

#include <polykos/io/checkpoint/snapshot.hpp>
#include <polykos/io/series/frame_file.hpp>

namespace pk::io::detail {

/// Everything behind a Series, which its checkpoint shares.
class SeriesState {
 public:
  SeriesState(CheckpointLayout frame, Group owner);

  /// After a checkpoint with these parameters has restored `count`. Throws InputError unless the
  /// file has so many frames of that run.
  void go_on(const CheckpointParameters& parameters);
  /// What rank 0's saving thread calls to have the frames so far on the disk.
  std::function<void()> flush_for_save() const;
  /// Throws the failure of any frame so far.
  void wait_for_frame() const;
  /// Appends the snapshot, on the thread that writes.
  void write_frame(Index step);

  CheckpointLayout layout;
  Group group;
  /// For the caller's thread, and for the one that writes.
  Ranks ranks = group.ranks().duplicate();
  Ranks writing_ranks = ranks.duplicate();
  /// Null on other ranks than 0.
  std::shared_ptr<FrameFile> file;
  /// Every rank's way into that, from the first frame on.
  std::optional<SharedFile> shared;

  Index count = 0;
  Index last_step = -1;
  bool is_finished = false;
  Snapshot snapshot;
  /// Last, so that the write ends before anything that it uses.
  std::shared_future<void> running;
};

}  // namespace pk::io::detail
