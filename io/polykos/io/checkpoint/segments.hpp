#pragma once

#include <filesystem>
#include <initializer_list>
#include <map>

#include <polykos/io/checkpoint/file.hpp>

namespace pk::io::detail {

/// Visits what the file holds for a segment: its length, and then its parts.
void for_each_part_of_entry(std::initializer_list<std::span<const std::byte>> parts,
                            const TakeSlab& visit);

/// Finished results, in a file that only grows. A checkpoint names them by the checksum of its
/// start, so whatever a killed run added after that is never read.
class SegmentFile {
 public:
  explicit SegmentFile(std::filesystem::path path) : path_(std::move(path)) {}
  SegmentFile(const SegmentFile&) = delete;
  SegmentFile& operator=(const SegmentFile&) = delete;
  ~SegmentFile();

  /// Throws InputError unless the file starts with these bytes.
  void verify(const Checksum& named) const;
  /// Drops what follows them. With none, it removes the file, unless that holds something else.
  void keep_only(const Checksum& named);

  /// Up to the first entry that is reserved and not complete.
  const Checksum& contents() const { return contents_; }
  /// Of the last entry, complete or not.
  Index end() const { return end_; }
  void add(std::initializer_list<std::span<const std::byte>> parts);
  /// For others to write entries into. It then has contents.
  OpenedFile share();
  /// The offset for an entry that somebody else writes, and then has `complete` called for.
  Index reserve(const Checksum& entry);
  void complete(Index offset);
  void for_each(const TakeSlab& visit) const;
  /// Once there are contents, another thread may call this while segments are added.
  void sync() const;

 private:
  struct Entry {
    Checksum sum;
    bool is_complete = false;
  };

  void begin_if_empty();
  void append(Checksum& written, std::span<const std::byte> bytes) const;

  std::filesystem::path path_;
  int descriptor_ = -1;
  Checksum contents_;
  Index end_ = 0;
  /// Those that follow the contents, by their offset.
  std::map<Index, Entry> waiting_;
};

}  // namespace pk::io::detail
