#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace pk::detail {

/// How one rank's events enter a file that all ranks write.
struct TraceShare {
  int rank = 0;
  /// The file's first line, by which a rank knows that it sees what rank 0 made.
  std::string header{};
  /// The file's time 0, on this rank's clock.
  std::int64_t origin = 0;
};

/// A trace that the ranks of a job append to in turn, under a file lock. No message is needed to
/// finish it, so it is valid JSON, and nobody waits, whenever a rank dies.
class SharedTraceFile {
 public:
  /// For one rank to call before any opens the file. Throws as TraceFile does.
  static void create(const std::filesystem::path& path, std::string_view header, int ranks);

  /// `own_origin` is what this process's events count from. Throws WriteError.
  SharedTraceFile(std::filesystem::path path, const TraceShare& share, std::int64_t own_origin);
  ~SharedTraceFile();
  SharedTraceFile(const SharedTraceFile&) = delete;
  SharedTraceFile& operator=(const SharedTraceFile&) = delete;

  const std::filesystem::path& path() const { return path_; }
  /// Takes whole events, each after ",\n", and gives them the file's clock and the rank's `pid`.
  /// `dropped` is this process's total so far. Throws WriteError, and leaves the file as it was.
  void append(std::string_view events, std::uint64_t dropped, bool is_last);

 private:
  std::string obstacle(const TraceShare& share) const;
  std::string restamped(std::string_view events) const;

  std::filesystem::path path_;
  int descriptor_;
  std::string pid_;
  std::int64_t shift_;
  std::uint64_t dropped_ = 0;
};

}  // namespace pk::detail
