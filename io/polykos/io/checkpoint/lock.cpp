#include <polykos/io/checkpoint/lock.hpp>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <thread>
#include <utility>

#include <polykos/io/detail/text.hpp>
#include <polykos/io/hdf5/output_calls.hpp>
#include <polykos/support/detail/file_lock.hpp>
#include <polykos/support/error.hpp>

namespace pk::io::detail {
namespace {

using namespace std::chrono_literals;

// Our lock is empty. Somebody's file of its name serves as well, and stays.
bool is_empty_file(const std::filesystem::path& path) {
  std::error_code ignored;
  return !is_symlink(path, ignored) && file_size(path, ignored) == 0;
}

}  // namespace

CheckpointLock::CheckpointLock(std::filesystem::path file, const std::filesystem::path& checkpoint)
    : file_(std::move(file)) {
  // A killed run keeps its lock until its GPU memory is freed, and its launcher may return sooner.
  const auto deadline = std::chrono::steady_clock::now() + 3s;
  for (;; close(descriptor_)) {
    was_abandoned_ = is_empty_file(file_);
    descriptor_ = open(file_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor_ < 0) fail_to_write(file_, errno);
    const auto lock = pk::detail::try_lock_file(descriptor_);
    is_enforced_ = lock == pk::detail::FileLock::taken;
    if (lock == pk::detail::FileLock::busy) {
      if (std::chrono::steady_clock::now() > deadline) break;
      std::this_thread::sleep_for(10ms);
      continue;
    }
    // A run that ended between the two calls has removed the file that we locked.
    if (!is_enforced_ || is_open_as(file_, descriptor_)) return;
  }
  close(descriptor_);
  throw UsageError(fmt::format(
      "the checkpoint {} is in use by another run; wait for that to end, or choose another path",
      printable(checkpoint.native())));
}

CheckpointLock::~CheckpointLock() {
  if (is_open_as(file_, descriptor_) && is_empty_file(file_)) unlink(file_.c_str());
  close(descriptor_);
}

}  // namespace pk::io::detail
