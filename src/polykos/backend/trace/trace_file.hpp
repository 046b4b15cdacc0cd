#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

namespace pk::detail {

/// A file that grows in the middle: each write ends with a footer that the next one replaces. So
/// it is valid JSON whenever the process dies. It is locked against other tracing processes.
class TraceFile {
 public:
  /// Empties the file. Throws WriteError if it cannot be written, is in use or is not JSON.
  explicit TraceFile(std::filesystem::path path);
  ~TraceFile();
  TraceFile(const TraceFile&) = delete;
  TraceFile& operator=(const TraceFile&) = delete;

  /// A name in `folder` for this process, which no earlier process has used.
  static std::filesystem::path unused_name_in(const std::filesystem::path& folder);

  const std::filesystem::path& path() const { return path_; }
  /// Throws WriteError, after putting the last footer back.
  void append(std::string_view text, std::string_view footer);
  /// Appends what `other` holds, without its footer.
  void append_contents_of(const TraceFile& other);

 private:
  bool write_at(std::size_t offset, std::string_view text) const;
  void cut_after_footer() const;
  /// Returns what stands in the way, or nothing.
  std::string prepare() const;
  [[noreturn]] void fail(const std::string& cause) const;

  std::filesystem::path path_;
  int descriptor_;
  std::size_t size_ = 0;
  std::string footer_;
};

}  // namespace pk::detail
