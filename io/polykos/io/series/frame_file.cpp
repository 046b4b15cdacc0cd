#include <polykos/io/series/frame_file.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include <polykos/io/detail/text.hpp>
#include <polykos/support/error.hpp>

namespace pk::io::detail {
namespace {

constexpr std::uint64_t header_offset = sizeof(Revision::Superblock);
// Revisions take these slots in turn, so one stays as it is for some time after the next has come.
constexpr std::uint64_t slots_offset = 4096;
constexpr std::uint64_t slot_bytes = 8192;
constexpr Index slot_count = 16;
constexpr std::uint64_t steps_offset = slots_offset + slot_count * slot_bytes;
// A revision costs two syncs, so frames that come faster than this share one.
constexpr std::chrono::milliseconds least_revision_period{200};

// About as many bytes as a frame has, so that large frames never fill it. Until used, it is a hole.
Index first_capacity(Index frame_bytes) {
  constexpr Index unit = Index{1} << 14;
  return unit * std::max<Index>(frame_bytes / 8 / unit, 1);
}

template <class T>
std::span<const std::byte> bytes_in(const T& value) {
  return std::as_bytes(std::span(&value, 1));
}

}  // namespace

FrameFile::FrameFile(const std::filesystem::path& path, CheckpointLayout frame,
                     std::optional<Xdmf> xdmf)
    : frame_(std::move(frame)),
      xdmf_(std::move(xdmf)),
      file_(std::make_shared<StagedFile>(path)),
      header_{.run = checksum_of(""), .capacity = first_capacity(frame_.bytes())} {}

std::uint64_t FrameFile::offset_of(Index frame) const {
  return steps_offset + header_.capacity * sizeof(Index) + frame * frame_.bytes();
}

Index FrameFile::checksum_of(const std::string& run) const {
  const std::string text =
      fmt::format("{} {} {}\n{}", frame_.name, name_of(frame_.type), shape_text(frame_.shape), run);
  Checksum sum;
  sum.add(std::as_bytes(std::span(text)));
  return sum.crc32;
}

Index FrameFile::go_on(const std::string& run, Index frames) {
  const std::lock_guard lock(mutex_);
  header_.run = checksum_of(run);
  if (frames == 0) return -1;
  const auto refuse = [&](std::string_view fault) {
    throw InputError(fmt::format(
        "cannot resume: the checkpoint counts on {} frames in {}, which {}; put the run's own file "
        "there, or remove the checkpoint to start afresh",
        frames, printable(file_->path().native()), fault));
  };
  if (!file_->target_has_contents()) refuse("is missing");
  auto stored = std::make_shared<StagedFile>(file_->path(), StagedFile::InPlace{});
  Header found;
  stored->read(header_offset, std::as_writable_bytes(std::span(&found, 1)));
  stored->throw_if_failed();
  if (found.title != header_.title) refuse("holds no series in the format of this Polykos");
  if (found.run != header_.run) refuse("is from another run");
  if (found.frames < frames) refuse(fmt::format("has only {}", found.frames));
  if (found.capacity < frames || found.revisions < 0 ||
      static_cast<std::uint64_t>(found.capacity) > stored->size() / sizeof(Index)) {
    refuse("is damaged");
  }
  header_.capacity = found.capacity;
  if (stored->size() < offset_of(frames)) refuse("is truncated");
  steps_.resize(frames);
  stored->read(steps_offset, std::as_writable_bytes(std::span(steps_)));
  stored->throw_if_failed();
  header_ = found;
  file_ = std::move(stored);
  is_reopened_ = true;
  return steps_.back();
}

void FrameFile::add_step(Index step) {
  const std::lock_guard lock(mutex_);
  file_->write(steps_offset + size() * sizeof(Index), bytes_in(step));
  file_->throw_if_failed();
  steps_.push_back(step);
  if (revised_at_ && std::chrono::steady_clock::now() < *revised_at_ + least_revision_period)
    return;
  revise();
  // The XDMF file lists every frame, so writing it each time would cost more and more.
  if (size() > described_frames_ + described_frames_ / 8) describe();
}

FrameFile::Room FrameFile::make_room_for_frame() {
  const std::lock_guard lock(mutex_);
  if (is_reopened_) revise();
  const bool is_full = size() == header_.capacity;
  if (is_full) move_to_larger_table();
  // Otherwise a revision that comes meanwhile could cut off what has been written.
  file_->resize(std::max(file_->size(), offset_of(size() + 1)));
  file_->throw_if_failed();
  return {static_cast<Index>(offset_of(size())), is_full};
}

OpenedFile FrameFile::share(bool needs_name) {
  const std::lock_guard lock(mutex_);
  return file_->share(needs_name);
}

// The table grows 64 times, so all moves together copy each frame about once.
void FrameFile::move_to_larger_table() {
  constexpr std::uint64_t slab_bytes = std::uint64_t{4} << 20;
  const std::uint64_t from = offset_of(0);
  const std::uint64_t bytes = offset_of(size()) - from;
  // A save that comes after a failed move must find nothing to publish.
  revise();
  const auto old = std::exchange(file_, std::make_shared<StagedFile>(file_->path()));
  header_.capacity *= 64;
  file_->write(steps_offset, std::as_bytes(std::span(steps_)));
  std::vector<std::byte> slab;
  for (std::uint64_t done = 0; done < bytes; done += slab.size()) {
    slab.resize(std::min(slab_bytes, bytes - done));
    old->read(from + done, slab);
    old->throw_if_failed();
    file_->write(offset_of(0) + done, slab);
    file_->throw_if_failed();
  }
  revise();
}

Writer FrameFile::open_revision(std::uint64_t offset,
                                std::function<void(const Revision&)> on_commit) {
  Writer writer = Revision::open({file_, offset, offset_of(size()), std::move(on_commit)});
  std::vector<Index> shape{size()};
  Revision::adopt(writer, "/frames/step", ElementType::int64, shape, steps_offset);
  shape.insert(shape.end(), frame_.shape.begin(), frame_.shape.end());
  Revision::adopt(writer, "/frames/" + frame_.name, frame_.type, shape, offset_of(0));
  return writer;
}

void FrameFile::switch_to(const Revision& revision) {
  // A reader takes the file's size before it reads the superblock, and calls the file truncated if
  // a later revision has come in between. So a hole keeps the size ahead.
  const Index new_bytes = std::max<Index>(size() - header_.frames, 0) * frame_.bytes();
  const std::uint64_t ahead = revision.end() + 2 * new_bytes + (Index{1} << 20);
  file_->resize(std::max(file_->size(), passes_size_limit(ahead) ? revision.end() : ahead));
  file_->sync();
  Header next = header_;
  next.frames = size();
  ++next.revisions;
  // In one sector, which a disk writes whole.
  std::array<std::byte, header_offset + sizeof(Header)> start{};
  std::ranges::copy(revision.superblock.value_or(Revision::Superblock{}), start.begin());
  std::memcpy(start.data() + header_offset, &next, sizeof(next));
  file_->write(0, start);
  file_->publish();
  header_ = next;
  is_reopened_ = false;
  revised_at_ = std::chrono::steady_clock::now();
}

void FrameFile::revise() {
  const std::uint64_t slot = slots_offset + header_.revisions % slot_count * slot_bytes;
  open_revision(slot, [&](const Revision& revision) {
    if (revision.next > slot + slot_bytes) file_->refuse("its structure outgrew the room for it");
    switch_to(revision);
  }).commit();
}

void FrameFile::describe() {
  if (xdmf_) xdmf_->write(steps_);
  described_frames_ = size();
}

void FrameFile::publish() {
  const std::lock_guard lock(mutex_);
  if (size() > header_.frames) revise();
}

void FrameFile::publish_and_describe() {
  publish();
  const std::lock_guard lock(mutex_);
  if (size() != described_frames_) describe();
}

Writer FrameFile::finish() {
  const std::lock_guard lock(mutex_);
  if (is_reopened_ || header_.revisions == 0 || size() != header_.frames) revise();
  if (size() == 0 || size() != described_frames_) describe();
  return open_revision(offset_of(size()), [self = shared_from_this()](const Revision& revision) {
    const std::lock_guard committing(self->mutex_);
    self->switch_to(revision);
    // Drops the hole, and what a killed run wrote beyond.
    self->file_->resize(revision.end());
    self->file_->throw_if_failed();
  });
}

}  // namespace pk::io::detail
