#include <polykos/io/file/staged_file.hpp>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <polykos/io/detail/text.hpp>
#include <polykos/io/file/read_fully.hpp>
#include <polykos/support/detail/file_lock.hpp>
#include <polykos/support/error.hpp>
#include <polykos/trace/detail/trace.hpp>
#include <random>
#include <utility>
#include <vector>

namespace pk::io::detail {
namespace {

namespace fs = std::filesystem;
using pk::detail::FileLock;
using pk::detail::try_lock_file;

constexpr mode_t permission_bits = 0777;
constexpr mode_t new_file_permissions = 0666;  // less the umask
constexpr std::size_t copy_buffer_bytes = std::size_t{1} << 20;

fs::path temporary_name_beside(const fs::path& target) {
  std::random_device random;
  return target.parent_path() / fmt::format(".polykos-{:08x}{:08x}.tmp", random(), random());
}

// The same for every writer of one target, so that the next one finds what a killed one left.
fs::path usual_name_beside(const fs::path& target) {
  return target.parent_path() /
         fmt::format(".polykos-{:016x}.tmp", std::hash<std::string>{}(target.filename()));
}

// A living writer holds the lock of its file.
void remove_if_abandoned(const fs::path& path) {
  const int descriptor = open(path.c_str(), O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0) return;
  if (try_lock_file(descriptor) == FileLock::taken && is_open_as(path, descriptor))
    unlink(path.c_str());
  close(descriptor);
}

}  // namespace

StagedFile::StagedFile(fs::path path, fs::path spare_name)
    : path_(std::move(path)), spare_name_(std::move(spare_name)) {
  if (path_.empty()) throw WriteError("the output path is empty; name a file");
  std::error_code error;
  target_ = follow_links(fs::absolute(path_, error));
  if (error) fail(error.value());
  inspect_target();
  open_temporary();
}

StagedFile::StagedFile(fs::path path, InPlace /*tag*/)
    : path_(std::move(path)), target_(follow_links(fs::absolute(path_))), is_published_(true) {
  inspect_target();
  descriptor_ = open(target_.c_str(), O_RDWR | O_CLOEXEC);
  if (descriptor_ < 0) fail(errno);
  size_ = original_ ? original_->st_size : 0;
}

StagedFile::~StagedFile() {
  behind_.reset();
  if (!temporary_.empty() && is_open_as(temporary_, descriptor_)) unlink(temporary_.c_str());
  close(descriptor_);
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

bool StagedFile::create(const fs::path& name, mode_t permissions) {
  descriptor_ = open(name.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, permissions);
  if (descriptor_ >= 0) temporary_ = name;
  return descriptor_ >= 0;
}

void StagedFile::claim_usual_name(mode_t permissions) {
  const fs::path name = usual_name_beside(target_);
  if (!create(name, permissions)) return;
  // Until it is locked, another writer may take it for abandoned.
  const bool is_lost = try_lock_file(descriptor_) == FileLock::busy;
  if (!is_lost && is_open_as(name, descriptor_)) return;
  close(std::exchange(descriptor_, -1));
  temporary_.clear();
}

void StagedFile::open_temporary() {
  const mode_t permissions =
      original_ ? original_->st_mode & permission_bits : new_file_permissions;
  may_take_usual_name_ = spare_name_.empty();
  if (may_take_usual_name_) remove_if_abandoned(usual_name_beside(target_));
#ifdef O_TMPFILE
  if (access("/proc/self/fd", X_OK) == 0) {  // publish() names the file through it
    descriptor_ = open(target_.parent_path().c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, permissions);
  }
#endif
  if (descriptor_ < 0 && may_take_usual_name_) claim_usual_name(permissions);
  if (spare_name_.empty()) spare_name_ = temporary_name_beside(target_);
  if (descriptor_ < 0 && !create(spare_name_, permissions)) fail(errno);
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

void StagedFile::write_behind() {
  if (!behind_) behind_.emplace(descriptor_);
}

void StagedFile::note(int error) noexcept {
  if (first_error_ == 0) first_error_ = error;
}

void StagedFile::catch_up() noexcept {
  if (behind_) note(behind_->finish());
}

void StagedFile::read(std::uint64_t offset, std::span<std::byte> bytes) noexcept {
  const auto [count, error] = read_fully(descriptor_, offset, bytes);
  note(error);
  std::ranges::fill(bytes.subspan(count), std::byte{0});
  if (behind_) behind_->overlay(offset, bytes);
}

void StagedFile::write(std::uint64_t offset, std::span<const std::byte> bytes) noexcept {
  if (first_error_ != 0) return;
  if (behind_ && bytes.size() <= WriteBehind::largest_write) {
    note(behind_->write(offset, bytes));
  } else {
    catch_up();
    note(write_fully(descriptor_, offset, bytes));
  }
  if (first_error_ == 0) size_ = std::max<std::uint64_t>(size_, offset + bytes.size());
}

void StagedFile::resize(std::uint64_t size) noexcept {
  catch_up();
  if (size == size_ || first_error_ != 0) return;
  if (passes_size_limit(size)) {
    first_error_ = EFBIG;
  } else if (ftruncate(descriptor_, static_cast<off_t>(size)) == 0) {
    size_ = size;
  } else {
    first_error_ = errno;
  }
}

bool StagedFile::link_as(const fs::path& name) {
  const std::string unnamed = fmt::format("/proc/self/fd/{}", descriptor_);
  if (linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) != 0)
    return false;
  temporary_ = name;
  return true;
}

OpenedFile StagedFile::share(bool needs_name) {
  catch_up();
  throw_if_failed();
  if (is_published_) return {descriptor_, path_, target_};
  if (needs_name && temporary_.empty()) {
    const bool has_usual_name = may_take_usual_name_ &&
                                try_lock_file(descriptor_) != FileLock::busy &&
                                link_as(usual_name_beside(target_));
    if (!has_usual_name && !link_as(spare_name_)) fail(errno);
  }
  return {descriptor_, path_, temporary_.empty() ? temporary_ : fs::absolute(temporary_)};
}

void StagedFile::sync() {
  catch_up();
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
  if (is_published_) {
    if (is_open_as(target_, descriptor_)) return;
    refuse("it was moved, removed or replaced meanwhile; check that no other run writes it");
  }
  if (is_update_ && target_has_changed())
    refuse("another writer changed it meanwhile; update it again");
  if (temporary_.empty()) {
    if (!link_as(spare_name_)) fail(errno);
  } else if (!is_open_as(temporary_, descriptor_)) {
    // Some clusters have locks that one machine alone can see.
    refuse("its temporary file was removed meanwhile; check that no other run writes it");
  }
  if (rename(temporary_.c_str(), target_.c_str()) != 0) fail(errno);
  temporary_.clear();
  is_published_ = true;
  flock(descriptor_, LOCK_UN);  // or HDF5 would refuse to read it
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
