#pragma once

#include <cstdint>
#include <filesystem>
#include <list>
#include <string>
#include <string_view>

#include <polykos/backend/trace/json_text.hpp>
#include <polykos/backend/trace/trace_file.hpp>

namespace pk::detail {

inline constexpr int trace_format_version = 1;

/// The frame of a trace: its header, its list of events and its footer, in one or more files. It
/// holds a small block of text at a time. One thread calls it at a time.
class TraceWriter {
 public:
  /// These throw WriteError. Later failures only warn, so that they cost no result.
  TraceWriter(const std::filesystem::path& path, bool is_timed);
  /// Writes the whole trace to this file too, unless it is one of them already.
  void add_file(const std::filesystem::path& path);

  /// These start an event, up to the opening of its arguments. `end` closes both.
  JsonText begin_metadata(std::string_view name, int thread = 0);
  JsonText begin_span(std::string_view category, std::string_view name, int thread,
                      std::int64_t start, std::int64_t end);
  void end(JsonText& event);

  void count_dropped(std::uint64_t events) { dropped_ += events; }
  void flush() { write_block(false); }
  /// Later events are ignored.
  void close();

 private:
  std::string footer(bool is_complete) const;
  void write_block(bool is_last);

  int process_;
  std::int64_t origin_;
  std::list<TraceFile> files_;
  std::string block_;
  std::uint64_t dropped_ = 0;
};

}  // namespace pk::detail
