#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <tuple>
#include <utility>

#include <polykos/support/detail/file_lock.hpp>
#include <polykos/support/error.hpp>
#include <polykos/support/text.hpp>
#include <polykos/trace/detail/trace_file.hpp>
#include <polykos/trace/location.hpp>

bool pk::begins_like_trace(std::string_view start) {
  const auto has = [&](std::string_view key) { return start.find(key) != start.npos; };
  return (start.starts_with('{') || start.starts_with('[')) &&
         (has("\"otherData\"") || has("\"traceEvents\"") || has("\"ph\""));
}

namespace pk::detail {
namespace {

bool is_shared_by_ranks(int descriptor) {
  struct flock range {};
  range.l_type = F_WRLCK;
  range.l_start = TraceFile::in_use_byte;
  range.l_len = 1;
  return ::fcntl(descriptor, F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

}  // namespace

void refuse_trace(const std::filesystem::path& path, const std::string& cause) {
  throw WriteError("the trace '" + printable(path.native()) + "' cannot be written: " + cause);
}

bool write_at(int descriptor, std::size_t offset, std::string_view text) {
  while (!text.empty()) {
    const ssize_t done = ::pwrite(descriptor, text.data(), text.size(), static_cast<off_t>(offset));
    if (done < 0 && errno == EINTR) continue;
    if (done <= 0) return false;
    text.remove_prefix(done);
    offset += done;
  }
  return true;
}

TraceFile::TraceFile(std::filesystem::path path)
    : path_(std::move(path)),
      descriptor_(::open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666)) {
  if (descriptor_ < 0) refuse_trace(path_, last_error());
  if (const std::string obstacle = prepare(); !obstacle.empty()) {
    ::close(descriptor_);
    refuse_trace(path_, obstacle);
  }
}

TraceFile::~TraceFile() { ::close(descriptor_); }

std::string TraceFile::prepare() const {
  struct stat status {};
  if (::fstat(descriptor_, &status) != 0) return last_error();
  if (S_ISFIFO(status.st_mode)) return "it is a pipe; name a file";
  if (!S_ISREG(status.st_mode)) return {};
  if (is_shared_by_ranks(descriptor_) || try_lock_file(descriptor_) == FileLock::busy) {
    return "another process is tracing to it; put %p in the name for a file each";
  }
  std::string start(4096, '\0');
  const ssize_t count = ::pread(descriptor_, start.data(), start.size(), 0);
  if (count < 0) return last_error();
  start.resize(count);
  if (count > 0 && !begins_like_trace(start)) {
    return "it exists and is not JSON with trace events; remove it or choose another name";
  }
  return ::ftruncate(descriptor_, 0) == 0 ? "" : last_error();
}

std::filesystem::path TraceFile::unused_name_in(const std::filesystem::path& folder) {
  const std::string stem = "trace-" + std::to_string(::getpid());
  std::filesystem::path name = folder / (stem + ".json");
  std::error_code ignored;
  // A process keeps its number across exec.
  for (int turn = 2; std::filesystem::exists(name, ignored); ++turn) {
    name = folder / (stem + "-" + std::to_string(turn) + ".json");
  }
  return name;
}

void TraceFile::cut_after_footer() const {
  std::ignore = ::ftruncate(descriptor_, static_cast<off_t>(size_ + footer_.size()));
}

void TraceFile::append(std::string_view text, std::string_view footer) {
  if (!write_at(descriptor_, size_, std::string(text).append(footer))) {
    const std::string cause = last_error();
    write_at(descriptor_, size_, footer_);
    cut_after_footer();
    refuse_trace(path_, cause);
  }
  const bool has_shrunk = text.size() + footer.size() < footer_.size();
  size_ += text.size();
  footer_ = footer;
  if (has_shrunk) cut_after_footer();
}

void TraceFile::read_from(std::size_t offset,
                          const std::function<void(std::string_view)>& take) const {
  std::string block(std::size_t{1} << 20, '\0');
  std::string pending;
  while (offset < size_) {
    const ssize_t got = ::pread(descriptor_, block.data(), std::min(block.size(), size_ - offset),
                                static_cast<off_t>(offset));
    if (got <= 0) refuse_trace(path_, "the events so far cannot be read back");
    offset += got;
    pending.append(block, 0, got);
    const std::size_t end = offset < size_ ? pending.rfind(",\n") : pending.size();
    if (end == pending.npos) continue;
    take({pending.data(), end});
    pending.erase(0, end);
  }
}

}  // namespace pk::detail
