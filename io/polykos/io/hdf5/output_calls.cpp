#include <polykos/io/hdf5/output_calls.hpp>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <string_view>

#include <polykos/io/detail/text.hpp>
#include <polykos/support/error.hpp>

namespace pk::io::detail {
namespace {

namespace fs = std::filesystem;

constexpr int most_links_followed = 40;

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

}  // namespace

// Passing the limit would raise SIGXFSZ, which ends the process.
bool passes_size_limit(std::uint64_t size) {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur;
}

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

bool is_open_as(const fs::path& path, int descriptor) {
  struct stat opened {};
  struct stat named {};
  return fstat(descriptor, &opened) == 0 && stat(path.c_str(), &named) == 0 &&
         opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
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

}  // namespace pk::io::detail
