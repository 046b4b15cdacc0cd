#include <polykos/io/checkpoint/segments.hpp>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <string_view>

#include <polykos/support/error.hpp>
#include <polykos/support/text.hpp>
#include <polykos/trace/detail/trace.hpp>

namespace pk::io::detail {
namespace {

constexpr std::string_view first_line = "Polykos segments, format 1\n";

}  // namespace

void for_each_part_of_entry(std::initializer_list<std::span<const std::byte>> parts,
                            const TakeSlab& visit) {
  Index size = 0;
  for (const auto& part : parts) size += std::ssize(part);
  visit(std::as_bytes(std::span(&size, 1)));
  for (const auto& part : parts) visit(part);
}

SegmentFile::~SegmentFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

void SegmentFile::verify(const Checksum& named) const {
  if (named.bytes == 0) return;
  const StoredBytes stored(path_);
  if (stored.checksum(0, named.bytes) != named) stored.refuse("is damaged (its checksum is wrong)");
}

void SegmentFile::keep_only(const Checksum& named) {
  if (descriptor_ >= 0) close(std::exchange(descriptor_, -1));
  contents_ = named;
  end_ = named.bytes;
  waiting_.clear();
  if (named.bytes == 0) {
    if (is_empty_or_starts_with(path_, first_line) && unlink(path_.c_str()) != 0) {
      fail_to_write(path_, errno);
    }
    return;
  }
  descriptor_ = open(path_.c_str(), O_WRONLY | O_CLOEXEC);
  if (descriptor_ < 0 || ftruncate(descriptor_, named.bytes) != 0) fail_to_write(path_, errno);
}

void SegmentFile::begin_if_empty() {
  if (descriptor_ < 0) {
    descriptor_ = open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor_ < 0 && errno == EEXIST) {
      throw UsageError(fmt::format(
          "the checkpoint needs the name {}, which another file has; move that one, or choose "
          "another checkpoint",
          printable(path_.native())));
    }
    if (descriptor_ < 0) fail_to_write(path_, errno);
    if (const int error = sync_folder_of(path_); error != 0) fail_to_write(path_, error);
  }
  if (end_ > 0) return;
  append(contents_, std::as_bytes(std::span(first_line)));
  end_ = contents_.bytes;
}

void SegmentFile::add(std::initializer_list<std::span<const std::byte>> parts) {
  begin_if_empty();
  pk::detail::IoSpan span("write", path_);
  // A segment that fails half way is not counted.
  Checksum entry;
  for_each_part_of_entry(parts, [&](auto part) { append(entry, part); });
  span.add_bytes(entry.bytes - Index{sizeof(Index)});
  complete(reserve(entry));
}

OpenedFile SegmentFile::share() {
  begin_if_empty();
  return {descriptor_, path_, std::filesystem::absolute(path_)};
}

Index SegmentFile::reserve(const Checksum& entry) {
  waiting_[end_] = {entry};
  return std::exchange(end_, end_ + entry.bytes);
}

void SegmentFile::complete(Index offset) {
  waiting_.at(offset).is_complete = true;
  for (auto first = waiting_.begin(); first != waiting_.end() && first->second.is_complete;
       first = waiting_.erase(first)) {
    contents_.add(first->second.sum);
  }
}

void SegmentFile::append(Checksum& written, std::span<const std::byte> bytes) const {
  const int error = write_fully(descriptor_, end_ + written.bytes, bytes);
  if (error != 0) fail_to_write(path_, error);
  written.add(bytes);
}

void SegmentFile::for_each(const TakeSlab& visit) const {
  if (contents_.bytes == 0) return;
  const StoredBytes stored(path_);
  std::vector<std::byte> segment;
  for (Index offset = std::ssize(first_line); offset < contents_.bytes;) {
    Index size = 0;
    stored.read(offset, std::as_writable_bytes(std::span(&size, 1)));
    offset += Index{sizeof(size)};
    if (size < 0 || size > contents_.bytes - offset) stored.refuse("is damaged");
    segment.resize(size);
    stored.read(offset, segment);
    offset += size;
    visit(segment);
  }
}

void SegmentFile::sync() const {
  const pk::detail::IoSpan span("flush", path_);
  if (fdatasync(descriptor_) != 0) fail_to_write(path_, errno);
}

}  // namespace pk::io::detail
