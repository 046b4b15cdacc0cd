#pragma once

#include <filesystem>
#include <initializer_list>

#include <polykos/io/checkpoint/file.hpp>

namespace pk::io::detail {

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

  const Checksum& contents() const { return contents_; }
  void add(std::initializer_list<std::span<const std::byte>> parts);
  void for_each(const TakeSlab& visit) const;
  /// Once there are contents, another thread may call this while segments are added.
  void sync() const;

 private:
  void append(Checksum& end, std::span<const std::byte> bytes) const;

  std::filesystem::path path_;
  int descriptor_ = -1;
  Checksum contents_;
};

}  // namespace pk::io::detail
