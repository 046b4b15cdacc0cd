#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>

#include <polykos/support/error.hpp>
#include <polykos/trace/detail/events.hpp>
#include <polykos/trace/detail/trace_writer.hpp>

namespace pk::detail {
namespace {

constexpr std::size_t block_size = std::size_t{128} << 10;

/// Drops the files that have ended or failed.
template <class File, class Append>
void append_to_each(std::list<File>& files, bool is_last, const Append& append) {
  files.remove_if([&](File& file) {
    try {
      append(file);
      return is_last;
    } catch (const WriteError& error) {
      std::fprintf(stderr, "polykos: warning: %s; it ends here\n", error.what());
      return true;
    }
  });
}

}  // namespace

int this_thread_number() {
  thread_local const int number = ::gettid();
  return number;
}

std::string host_name() {
  std::array<char, 256> name{};
  ::gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::string trace_header(bool is_timed, std::int64_t origin, bool is_merged) {
  std::string text;
  JsonText header(text);
  header.open().open("otherData");
  header.text("format", "polykos-trace").number("version", trace_format_version);
  header.number("pid", ::getpid()).number("rank", 0).text("host", host_name());
  header.text("program", program_invocation_short_name);
  header.text("source", is_timed ? "cupti" : "simulated").boolean("timed", is_timed);
  header.number("origin_ns", origin).flag("merged", is_merged).close();
  return text + ",\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n";
}

TraceWriter::TraceWriter(const TraceTarget& target, bool is_timed)
    : process_(::getpid()), is_timed_(is_timed), origin_(trace_clock()) {
  name_process("");
  opening_ = trace_header(is_timed, origin_, false) + block_.substr(block_.find('{'));
  block_.clear();
  open(target);
}

void TraceWriter::name_process(std::string_view suffix) {
  std::string name = program_invocation_short_name;
  (name += suffix) += is_timed_ ? "" : " (simulated: the times mean nothing)";
  end(begin_metadata("process_name").text("name", name));
}

bool TraceWriter::has_file(const std::filesystem::path& path) const {
  const auto is_same = [&](const auto& file) {
    std::error_code ignored;
    return std::filesystem::equivalent(file.path(), path, ignored);
  };
  return std::ranges::any_of(files_, is_same) || std::ranges::any_of(shared_files_, is_same);
}

void TraceWriter::add_file(const TraceTarget& target) {
  if (has_file(target.path)) return;
  if (!shared_files_.empty() && files_.empty()) {
    refuse_trace(target.path, "the ranks are already tracing to another file");
  }
  if (files_.empty()) throw WriteError("a trace cannot be added to one that has failed or ended");
  open(target);
}

void TraceWriter::open(const TraceTarget& target) {
  const auto copy_earlier = [&](const std::function<void(std::string_view)>& take) {
    if (!files_.empty()) files_.front().read_from(opening_.size(), take);
  };
  if (target.share) {
    std::list<SharedTraceFile> added;
    SharedTraceFile& file = added.emplace_back(target.path, *target.share, origin_);
    copy_earlier([&](std::string_view events) { file.append(events, dropped_, false); });
    shared_files_.splice(shared_files_.end(), added);
  } else {
    std::list<TraceFile> added;
    TraceFile& file = added.emplace_back(target.path);
    file.append(opening_, footer(false));
    copy_earlier([&](std::string_view events) { file.append(events, footer(false)); });
    files_.splice(files_.end(), added);
  }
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
    append_to_each(files_, is_last, [&](auto& file) { file.append(block_, footer(is_last)); });
    append_to_each(shared_files_, is_last,
                   [&](auto& file) { file.append(block_, dropped_, is_last); });
  }
  block_.clear();
}

void TraceWriter::close() { write_block(true); }

}  // namespace pk::detail
