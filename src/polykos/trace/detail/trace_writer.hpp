#pragma once

#include <cstdint>
#include <filesystem>
#include <list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <polykos/trace/detail/json_text.hpp>
#include <polykos/trace/detail/shared_trace_file.hpp>
#include <polykos/trace/detail/trace_file.hpp>

namespace pk::detail {

inline constexpr int trace_format_version = 1;

std::string host_name();
/// A trace's first line. In a merged one, the events of all ranks are on this process's clock.
std::string trace_header(bool is_timed, std::int64_t origin, bool is_merged);

/// A file for this process alone, or one that SharedTraceFile::create has made.
struct TraceTarget {
  TraceTarget(std::filesystem::path file, std::optional<TraceShare> with_ranks = {})
      : path(std::move(file)), share(std::move(with_ranks)) {}

  std::filesystem::path path;
  std::optional<TraceShare> share;
};

/// The frame of a trace: its header, its list of events and its footer, in one or more files. It
/// holds a small block of text at a time. One thread calls it at a time.
class TraceWriter {
 public:
  /// These throw WriteError. Later failures only warn, so that they cost no result.
  TraceWriter(const TraceTarget& target, bool is_timed);
  /// Writes the whole trace to this file too, unless it is one of them already.
  void add_file(const TraceTarget& target);
  bool has_file(const std::filesystem::path& path) const;
  /// What viewers call the process, after the program's name.
  void name_process(std::string_view suffix);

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
  void open(const TraceTarget& target);
  void write_block(bool is_last);

  int process_;
  bool is_timed_;
  std::int64_t origin_;
  /// The header and a first event, with which each of `files_` starts.
  std::string opening_;
  std::list<TraceFile> files_;
  std::list<SharedTraceFile> shared_files_;
  std::string block_;
  std::uint64_t dropped_ = 0;
};

}  // namespace pk::detail
