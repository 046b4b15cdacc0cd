#include <polykos/io/detail/staged_file.hpp>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <polykos/device/trace.hpp>
#include <polykos/error.hpp>
#include <polykos/io/detail/text.hpp>
#include <random>
#include <vector>

namespace pk::io::detail {
namespace {

namespace fs = std::filesystem;

constexpr mode_t permission_bits = 0777;
constexpr mode_t new_file_permissions = 0666;  // less the umask
constexpr int most_links_followed = 40;
constexpr std::size_t copy_buffer_bytes = std::size_t{1} << 20;

std::string_view remedy_for(int error) {
  switch (error) {
    case ENOENT:
      return "create its folder first";
    case ENOSPC:
    case EDQUOT:
      return "free some space, or write to another disk";
    case EFBIG:
      return "raise the file size limit (ulimit -f), or write to another disk";
    case EACCES:
    case EPERM:
      return "change the permissions, or choose another path";
    default:
      return "choose another path";
  }
}

fs::path temporary_name_beside(const fs::path& target) {
  std::random_device random;
  return target.parent_path() / fmt::format(".polykos-{:08x}{:08x}.tmp", random(), random());
}

// Passing the limit would raise SIGXFSZ, which ends the process.
bool passes_size_limit(std::uint64_t size) {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur;
}

}  // namespace

void fail_to_write(const fs::path& path, int error) {
  throw WriteError(fmt::format("cannot write {}: {}; {}", printable(path.native()),
                               std::generic_category().message(error), remedy_for(error)));
}

fs::path follow_links(fs::path path) {
  for (int i = 0; i < most_links_followed; ++i) {
    std::error_code not_a_link;
    const fs::path next = fs::read_symlink(path, not_a_link);
    if (not_a_link) break;
    path = path.parent_path() / next;
  }
  return path;
}

bool is_same_file(const fs::path& first, const fs::path& second) {
  std::error_code ignored;
  if (fs::equivalent(first, second, ignored)) return true;
  const fs::path one = follow_links(fs::absolute(first, ignored));
  const fs::path other = follow_links(fs::absolute(second, ignored));
  return one.filename() == other.filename() &&
         fs::equivalent(one.parent_path(), other.parent_path(), ignored);
}

// Some file systems cannot sync a folder, and a write-only one cannot be opened.
int sync_folder_of(const fs::path& file) {
  const fs::path folder = file.has_parent_path() ? file.parent_path() : ".";
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return errno == EACCES ? 0 : errno;
  const int error = fsync(descriptor) == 0 || errno == EINVAL ? 0 : errno;
  close(descriptor);
  return error;
}

int write_fully(int descriptor, std::uint64_t offset, std::span<const std::byte> bytes) noexcept {
  if (passes_size_limit(offset + bytes.size())) return EFBIG;
  while (!bytes.empty()) {
    const ssize_t count =
        pwrite(descriptor, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return count < 0 ? errno : EIO;
    offset += static_cast<std::uint64_t>(count);
    bytes = bytes.subspan(static_cast<std::size_t>(count));
  }
  return 0;
}

StagedFile::StagedFile(fs::path path, fs::path spare_name)
    : path_(std::move(path)), spare_name_(std::move(spare_name)) {
  if (path_.empty()) throw WriteError("the output path is empty; name a file");
  std::error_code error;
  target_ = follow_links(fs::absolute(path_, error));
  if (error) fail(error.value());
  if (spare_name_.empty()) spare_name_ = temporary_name_beside(target_);
  inspect_target();
  open_temporary();
}

StagedFile::~StagedFile() {
  close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void StagedFile::inspect_target() {
  struct stat status {};
  if (stat(path_.c_str(), &status) != 0) {
    if (errno != ENOENT) fail(errno);
    return;
  }
  if (S_ISDIR(status.st_mode)) refuse("it is a folder; name a file");
  if (!S_ISREG(status.st_mode)) refuse("it is not a regular file; choose another path");
  // A rename would replace a write-protected file without complaint.
  if (access(target_.c_str(), W_OK) != 0) fail(errno);
  original_ = status;
}

void StagedFile::open_temporary() {
  const mode_t permissions =
      original_ ? original_->st_mode & permission_bits : new_file_permissions;
#ifdef O_TMPFILE
  if (access("/proc/self/fd", X_OK) == 0) {  // publish() names the file through it
    descriptor_ = open(target_.parent_path().c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, permissions);
  }
#endif
  if (descriptor_ < 0) {
    temporary_ = spare_name_;
    descriptor_ = open(temporary_.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, permissions);
    if (descriptor_ < 0) fail(errno);
  }
  if (original_) {
    // Best effort: not every file system has permissions, and we may not belong to the group.
    [[maybe_unused]] const int group_status =
        fchown(descriptor_, static_cast<uid_t>(-1), original_->st_gid);
    fchmod(descriptor_, permissions);
  }
}

void StagedFile::copy_target() {
  is_update_ = true;
  if (!original_) return;
  std::ifstream source(target_, std::ios::binary);
  std::vector<char> buffer(copy_buffer_bytes);
  while (source) {
    source.read(buffer.data(), std::ssize(buffer));
    write(size_, std::as_bytes(std::span(buffer).first(static_cast<std::size_t>(source.gcount()))));
    throw_if_failed();
  }
  if (!source.eof()) refuse("its present contents cannot be read; choose another path");
}

void StagedFile::read(std::uint64_t offset, std::span<std::byte> bytes) noexcept {
  while (!bytes.empty()) {
    const ssize_t count =
        pread(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0 && first_error_ == 0) first_error_ = errno;
    if (count <= 0) break;
    offset += static_cast<std::uint64_t>(count);
    bytes = bytes.subspan(static_cast<std::size_t>(count));
  }
  std::fill(bytes.begin(), bytes.end(), std::byte{0});
}

void StagedFile::write(std::uint64_t offset, std::span<const std::byte> bytes) noexcept {
  if (first_error_ == 0) first_error_ = write_fully(descriptor_, offset, bytes);
  if (first_error_ == 0) size_ = std::max<std::uint64_t>(size_, offset + bytes.size());
}

void StagedFile::resize(std::uint64_t size) noexcept {
  if (size == size_ || first_error_ != 0) return;
  if (passes_size_limit(size)) {
    first_error_ = EFBIG;
  } else if (ftruncate(descriptor_, static_cast<off_t>(size)) == 0) {
    size_ = size;
  } else {
    first_error_ = errno;
  }
}

void StagedFile::start_writing_back(std::uint64_t offset, std::uint64_t size) const noexcept {
  sync_file_range(descriptor_, static_cast<off_t>(offset), static_cast<off_t>(size),
                  SYNC_FILE_RANGE_WRITE);
}

void StagedFile::sync() const {
  throw_if_failed();
  const pk::detail::IoSpan span("flush", path_);
  if (fsync(descriptor_) != 0) fail(errno);
}

bool StagedFile::target_has_changed() const {
  struct stat now {};
  if (stat(target_.c_str(), &now) != 0) return false;
  return !original_ || now.st_ino != original_->st_ino || now.st_size != original_->st_size ||
         now.st_mtime != original_->st_mtime;
}

void StagedFile::publish() {
  sync();
  if (is_update_ && target_has_changed())
    refuse("another writer changed it meanwhile; update it again");
  if (temporary_.empty()) {
    const std::string unnamed = fmt::format("/proc/self/fd/{}", descriptor_);
    if (linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD, spare_name_.c_str(), AT_SYMLINK_FOLLOW) != 0)
      fail(errno);
    temporary_ = spare_name_;
  }
  if (rename(temporary_.c_str(), target_.c_str()) != 0) fail(errno);
  temporary_.clear();
  if (const int error = sync_folder_of(target_); error != 0) fail(error);
}

void StagedFile::throw_if_failed() const {
  if (first_error_ != 0) fail(first_error_);
}

void StagedFile::refuse(std::string_view cause) const {
  throw WriteError(fmt::format("cannot write {}: {}", printable(path_.native()), cause));
}

void StagedFile::fail(int error) const { fail_to_write(path_, error); }

}  // namespace pk::io::detail
