#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include <polykos/io/checkpoint/file.hpp>
#include <polykos/io/hdf5/revision.hpp>
#include <polykos/io/series/xdmf.hpp>

namespace pk::io::detail {

/// The file of a series, as docs/formats.md lays it out. Frames are added at its end, and then
/// a Revision shows them. So it is a whole HDF5 file at every moment, and a reader that has opened
/// it keeps one view until that revision's slot is used again. One thread at a time may append, and
/// any may publish meanwhile.
class FrameFile : public std::enable_shared_from_this<FrameFile> {
 public:
  FrameFile(const std::filesystem::path& path, CheckpointLayout frame, std::optional<Xdmf> xdmf);

  /// Goes on after so many frames of the run that this text stands for, and returns the last one's
  /// step, or -1. It changes nothing yet. Throws InputError unless the file has them.
  Index go_on(const std::string& run, Index frames);
  /// Where the next frame's values go, and whether in another file than the last one's.
  struct Room {
    Index offset = 0;
    bool is_in_new_file = false;
  };
  /// To append a frame, make room, write its values into what `share` gives, and add its step.
  Room make_room_for_frame();
  OpenedFile share(bool needs_name);
  void add_step(Index step);

  /// Syncs the frames so far, and shows them to readers.
  void publish();
  /// Also brings the XDMF file up to date.
  void publish_and_describe();
  /// Both of these, and a Writer for the last revision, which lies after the frames.
  Writer finish();

 private:
  /// Follows the superblock, and is written together with it.
  struct Header {
    std::array<char, 32> title{"Polykos frames, format 1\n"};
    Index run = 0;
    /// Of the table of steps.
    Index capacity = 0;
    Index frames = 0;
    Index revisions = 0;
  };

  Index size() const { return std::ssize(steps_); }
  std::uint64_t offset_of(Index frame) const;
  Index checksum_of(const std::string& run) const;
  Writer open_revision(std::uint64_t offset, std::function<void(const Revision&)> on_commit);
  void switch_to(const Revision& revision);
  void revise();
  void describe();
  void move_to_larger_table();

  CheckpointLayout frame_;
  std::optional<Xdmf> xdmf_;
  std::mutex mutex_;
  std::shared_ptr<StagedFile> file_;
  Header header_;
  std::vector<Index> steps_;
  /// Until the first revision of a resumed run, readers may be using what follows its frames.
  bool is_reopened_ = false;
  Index described_frames_ = 0;
  std::optional<std::chrono::steady_clock::time_point> revised_at_;
};

}  // namespace pk::io::detail
