#pragma once

#include <cerrno>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <system_error>

namespace pk::detail {

/// What errno says.
inline std::string last_error() { return std::generic_category().message(errno); }
/// Throws the WriteError for a trace.
[[noreturn]] void refuse_trace(const std::filesystem::path& path, const std::string& cause);
/// False, with errno set, unless all of it was written.
bool write_at(int descriptor, std::size_t offset, std::string_view text);

/// A file that grows in the middle: each write ends with a footer that the next one replaces. So
/// it is valid JSON whenever the process dies. It is locked against other tracing processes.
class TraceFile {
 public:
  /// Ranks that share a file each hold a lock on this byte.
  static constexpr int in_use_byte = 1;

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
  /// Passes on the text from `offset` to the footer, in blocks that end where an event does.
  void read_from(std::size_t offset, const std::function<void(std::string_view)>& take) const;

 private:
  void cut_after_footer() const;
  /// Returns what stands in the way, or nothing.
  std::string prepare() const;

  std::filesystem::path path_;
  int descriptor_;
  std::size_t size_ = 0;
  std::string footer_;
};

}  // namespace pk::detail
