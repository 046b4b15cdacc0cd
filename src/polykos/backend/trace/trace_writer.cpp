#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>

#include <polykos/backend/trace/events.hpp>
#include <polykos/backend/trace/trace_writer.hpp>
#include <polykos/error.hpp>

namespace pk::detail {
namespace {

constexpr std::size_t block_size = std::size_t{128} << 10;

std::string host_name() {
  std::array<char, 256> name{};
  ::gethostname(name.data(), name.size() - 1);
  return name.data();
}

}  // namespace

int this_thread_number() {
  thread_local const int number = ::gettid();
  return number;
}

TraceWriter::TraceWriter(const std::filesystem::path& path, bool is_timed)
    : process_(::getpid()), origin_(trace_clock()) {
  const std::string program = program_invocation_short_name;
  JsonText header(block_);
  header.open().open("otherData");
  header.text("format", "polykos-trace").number("version", trace_format_version);
  header.number("pid", process_).number("rank", 0).text("host", host_name());
  header.text("program", program).text("source", is_timed ? "cupti" : "simulated");
  header.boolean("timed", is_timed).number("origin_ns", origin_).close();
  block_ += ",\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n";
  header.open().text("ph", "M").text("name", "process_name").number("pid", process_);
  header.number("tid", 0).open("args");
  header.text("name", is_timed ? program : program + " (simulated: the times mean nothing)");
  header.close().close();
  files_.emplace_back(path).append(block_, footer(false));
  block_.clear();
}

void TraceWriter::add_file(const std::filesystem::path& path) {
  std::error_code ignored;
  for (const TraceFile& file : files_) {
    if (std::filesystem::equivalent(file.path(), path, ignored)) return;
  }
  if (files_.empty()) throw WriteError("a trace cannot be added to one that has failed or ended");
  std::list<TraceFile> added;
  added.emplace_back(path).append_contents_of(files_.front());
  files_.splice(files_.end(), added);
}

JsonText TraceWriter::begin_metadata(std::string_view name, int thread) {
  JsonText event(block_ += ",\n");
  event.open().text("ph", "M").text("name", name).number("pid", process_).number("tid", thread);
  return event.open("args");
}

JsonText TraceWriter::begin_span(std::string_view category, std::string_view name, int thread,
                                 std::int64_t start, std::int64_t end) {
  start = std::max(start, origin_);
  JsonText event(block_ += ",\n");
  event.open().text("ph", "X").text("cat", category).text("name", name);
  event.number("pid", process_).number("tid", thread);
  event.microseconds("ts", start - origin_).microseconds("dur", std::max(end, start) - start);
  return event.open("args");
}

void TraceWriter::end(JsonText& event) {
  event.close().close();
  if (block_.size() >= block_size) flush();
}

std::string TraceWriter::footer(bool is_complete) const {
  std::string text = "\n]";
  JsonText json(text);
  json.open("metadata").boolean("complete", is_complete).number("dropped_events", dropped_);
  json.close().close();
  return text + "\n";
}

void TraceWriter::write_block(bool is_last) {
  // A forked child has copies of the descriptors, but the files are its parent's.
  if (::getpid() == process_ && (is_last || !block_.empty())) {
    files_.remove_if([&](TraceFile& file) {
      try {
        file.append(block_, footer(is_last));
        return is_last;
      } catch (const WriteError& error) {
        std::fprintf(stderr, "polykos: warning: %s; it ends here\n", error.what());
        return true;
      }
    });
  }
  block_.clear();
}

void TraceWriter::close() { write_block(true); }

}  // namespace pk::detail
