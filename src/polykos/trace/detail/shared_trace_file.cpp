#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <nlohmann/json.hpp>
#include <system_error>
#include <tuple>
#include <utility>

#include <polykos/trace/detail/json_text.hpp>
#include <polykos/trace/detail/shared_trace_file.hpp>
#include <polykos/trace/detail/trace_file.hpp>

namespace pk::detail {
namespace {

/// The footer is padded to this, so that a rank finds it wherever the others have left it.
constexpr std::size_t footer_size = 112;

std::string footer_of(std::int64_t open_ranks, std::uint64_t dropped) {
  std::string text = "\n]";
  JsonText json(text);
  json.open("metadata").boolean("complete", open_ranks == 0).number("dropped_events", dropped);
  json.known("unfinished_ranks", open_ranks).close().close();
  text.resize(footer_size - 1, ' ');
  return text + '\n';
}

std::string read_at(int descriptor, off_t offset, std::size_t size) {
  std::string text(size, '\0');
  text.resize(std::max<ssize_t>(::pread(descriptor, text.data(), size, offset), 0));
  return text;
}

/// Such a lock also brings a network file system's cache up to date.
bool lock_byte(int descriptor, off_t byte, short type) {
  struct flock range {};
  range.l_type = type;
  range.l_start = byte;
  range.l_len = 1;
  while (::fcntl(descriptor, F_OFD_SETLKW, &range) != 0) {
    if (errno != EINTR) return false;
  }
  return true;
}

class Turn {
 public:
  explicit Turn(int descriptor)
      : descriptor_(descriptor), is_ours_(lock_byte(descriptor, 0, F_WRLCK)) {}
  ~Turn() { lock_byte(descriptor_, 0, F_UNLCK); }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;

  bool is_ours() const { return is_ours_; }

 private:
  int descriptor_;
  bool is_ours_;
};

/// Moves the text up to the end of `key` from `rest` to `out`.
void pass_key(std::string_view& rest, std::string_view key, std::string& out) {
  const std::size_t end = rest.find(key) + key.size();
  out += rest.substr(0, end);
  rest.remove_prefix(end);
}

/// Also takes the character after the digits.
std::int64_t take_number(std::string_view& rest) {
  std::int64_t number = 0;
  const char* end = std::from_chars(rest.data(), rest.data() + rest.size(), number).ptr;
  rest.remove_prefix(end - rest.data() + 1);
  return number;
}

}  // namespace

void SharedTraceFile::create(const std::filesystem::path& path, std::string_view header,
                             int ranks) {
  // Every rank's events start with a comma, so the list needs a first one.
  std::string text(header);
  JsonText first(text);
  first.open().text("ph", "M").text("name", "job").number("pid", 1).number("tid", 0);
  first.open("args").number("ranks", ranks).close().close();
  TraceFile(path).append(text, footer_of(ranks, 0));
}

SharedTraceFile::SharedTraceFile(std::filesystem::path path, const TraceShare& share,
                                 std::int64_t own_origin)
    : path_(std::move(path)),
      // Without O_CREAT, NFS may remember that there was no such file.
      descriptor_(::open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666)),
      // Process numbers repeat between machines, and Perfetto keeps 0 for itself.
      pid_(std::to_string(share.rank + 1)),
      shift_(own_origin - share.origin) {
  if (const std::string cause = obstacle(share); !cause.empty()) {
    ::close(descriptor_);
    refuse_trace(path_, cause + "; name a file that all ranks share, or put %p in the name");
  }
}

SharedTraceFile::~SharedTraceFile() { ::close(descriptor_); }

std::string SharedTraceFile::obstacle(const TraceShare& share) const {
  const std::string rank = "rank " + std::to_string(share.rank);
  if (descriptor_ < 0) return rank + " cannot open it (" + last_error() + ")";
  if (!lock_byte(descriptor_, TraceFile::in_use_byte, F_RDLCK)) {
    return rank + " cannot lock it (" + last_error() + ")";
  }
  const Turn turn(descriptor_);
  const std::string found = read_at(descriptor_, 0, share.header.size());
  if (found == share.header) return {};
  if (std::error_code ignored; found.empty() && is_regular_file(symlink_status(path_, ignored))) {
    std::filesystem::remove(path_, ignored);
  }
  return rank + " does not see the file that rank 0 made";
}

// Quotes within a string are escaped, so no name can pass for these keys.
std::string SharedTraceFile::restamped(std::string_view events) const {
  std::string out;
  while (!events.empty()) {
    std::string_view event = events.substr(0, events.find(",\n", 1));
    events.remove_prefix(event.size());
    pass_key(event, ",\"pid\":", out);
    take_number(event);
    out += pid_;
    if (constexpr std::string_view key = ",\"ts\":"; event.find(key) != event.npos) {
      (out += ',') += event.substr(0, event.find(key));
      event.remove_prefix(event.find(key) + key.size());
      const std::int64_t microseconds = take_number(event);
      const std::int64_t start = 1000 * microseconds + take_number(event) + shift_;
      JsonText(out).microseconds("ts", std::max<std::int64_t>(start, 0));
    }
    (out += ',') += event;
  }
  return out;
}

void SharedTraceFile::append(std::string_view events, std::uint64_t dropped, bool is_last) {
  std::string text = restamped(events);
  const Turn turn(descriptor_);
  struct stat status {};
  if (!turn.is_ours() || ::fstat(descriptor_, &status) != 0) refuse_trace(path_, last_error());
  const off_t end = status.st_size - static_cast<off_t>(footer_size);
  const std::string footer = read_at(descriptor_, end, footer_size);
  try {
    const auto counts = nlohmann::json::parse("{\"\":[" + footer).at("metadata");
    text += footer_of(counts.value("unfinished_ranks", 0) - (is_last ? 1 : 0),
                      counts.at("dropped_events").get<std::uint64_t>() + dropped - dropped_);
  } catch (const nlohmann::json::exception&) {
    refuse_trace(path_, "another process has damaged its end");
  }
  if (!write_at(descriptor_, end, text)) {
    const std::string cause = last_error();
    write_at(descriptor_, end, footer);
    std::ignore = ::ftruncate(descriptor_, status.st_size);
    refuse_trace(path_, cause);
  }
  dropped_ = dropped;
}

}  // namespace pk::detail
