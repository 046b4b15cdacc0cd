#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <tuple>
#include <utility>

#include <polykos/backend/trace/trace_file.hpp>
#include <polykos/error.hpp>

namespace pk::detail {
namespace {

std::string last_error() { return std::generic_category().message(errno); }

}  // namespace

TraceFile::TraceFile(std::filesystem::path path)
    : path_(std::move(path)),
      descriptor_(::open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666)) {
  if (descriptor_ < 0) fail(last_error());
  if (const std::string obstacle = prepare(); !obstacle.empty()) {
    ::close(descriptor_);
    fail(obstacle);
  }
}

TraceFile::~TraceFile() { ::close(descriptor_); }

std::string TraceFile::prepare() const {
  struct stat status {};
  if (::fstat(descriptor_, &status) != 0) return last_error();
  if (S_ISFIFO(status.st_mode)) return "it is a pipe; name a file";
  if (!S_ISREG(status.st_mode)) return {};
  if (::flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    return "another process is tracing to it; put %p in the name for a file each";
  }
  if (char first = 0; ::pread(descriptor_, &first, 1, 0) == 1 && first != '{' && first != '[') {
    return "it exists and is not JSON; remove it or choose another name";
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

bool TraceFile::write_at(std::size_t offset, std::string_view text) const {
  while (!text.empty()) {
    const ssize_t done =
        ::pwrite(descriptor_, text.data(), text.size(), static_cast<off_t>(offset));
    if (done < 0 && errno == EINTR) continue;
    if (done <= 0) return false;
    text.remove_prefix(done);
    offset += done;
  }
  return true;
}

void TraceFile::cut_after_footer() const {
  std::ignore = ::ftruncate(descriptor_, static_cast<off_t>(size_ + footer_.size()));
}

void TraceFile::append(std::string_view text, std::string_view footer) {
  if (!write_at(size_, std::string(text).append(footer))) {
    const std::string cause = last_error();
    write_at(size_, footer_);
    cut_after_footer();
    fail(cause);
  }
  const bool has_shrunk = text.size() + footer.size() < footer_.size();
  size_ += text.size();
  footer_ = footer;
  if (has_shrunk) cut_after_footer();
}

void TraceFile::append_contents_of(const TraceFile& other) {
  std::string block(std::size_t{1} << 20, '\0');
  for (std::size_t done = 0; done < other.size_;) {
    const ssize_t got =
        ::pread(other.descriptor_, block.data(), std::min(block.size(), other.size_ - done),
                static_cast<off_t>(done));
    if (got <= 0) fail("the events so far cannot be read back");
    append({block.data(), static_cast<std::size_t>(got)}, other.footer_);
    done += got;
  }
}

void TraceFile::fail(const std::string& cause) const {
  std::string name = path_.string();
  std::ranges::replace_if(
      name, [](unsigned char c) { return c < ' '; }, '?');
  throw WriteError("the trace '" + name + "' cannot be written: " + cause);
}

}  // namespace pk::detail
