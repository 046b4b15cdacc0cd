#include <polykos/io/checkpoint/store.hpp>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include <polykos/io/detail/agreement.hpp>
#include <polykos/io/detail/text.hpp>
#include <polykos/support/error.hpp>

namespace pk::io::detail {
namespace {

namespace fs = std::filesystem;

void require_writable(const fs::path& path) { const StagedFile trial(path); }

CheckpointPaths writable_paths(const fs::path& path, const Ranks& ranks) {
  on_first_rank(ranks, [&] { require_writable(path); });
  return CheckpointPaths(path);
}

bool is_taken(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

void remove_if_left_by_save(const fs::path& path) {
  if (is_empty_or_starts_with(path, seal_title) && unlink(path.c_str()) != 0) {
    fail_to_write(path, errno);
  }
}

void rename_file(const fs::path& from, const fs::path& to) {
  if (std::rename(from.c_str(), to.c_str()) != 0) fail_to_write(to, errno);
}

}  // namespace

CheckpointPaths::CheckpointPaths(const fs::path& path)
    : newest(follow_links(path)),
      previous(newest.native() + ".prev"),
      segments(newest.native() + ".segments"),
      lock(newest.native() + ".lock"),
      next_newest(newest.native() + ".tmp"),
      next_previous(previous.native() + ".tmp") {}

CheckpointStore::CheckpointStore(const fs::path& path, Ranks ranks, const Warn& warn)
    : ranks_(std::move(ranks)), paths_(writable_paths(path, ranks_)), segments_(paths_.segments) {
  on_first_rank(ranks_, [&] {
    if (!lock_.emplace(paths_.lock, path).is_enforced()) {
      warn(fmt::format(
          "the file system of {} has no locks, so a second run on it will not be refused",
          printable(path.native())));
    }
    require_writable(paths_.previous);
    // Unless a run was killed, even a checkpoint of such a name is somebody's own copy.
    if (!lock_->was_abandoned()) return;
    remove_if_left_by_save(paths_.next_newest);
    remove_if_left_by_save(paths_.next_previous);
  });
}

bool CheckpointStore::has_files() const {
  std::error_code ignored;
  return from_first_rank(
      ranks_, fs::exists(paths_.newest, ignored) || fs::exists(paths_.previous, ignored));
}

std::unique_ptr<CheckpointFile> CheckpointStore::verified(const fs::path& path) const {
  auto file = std::make_unique<CheckpointFile>(path, ranks_);
  on_first_rank(ranks_, [&] { segments_.verify(file->header().segments); });
  return file;
}

std::unique_ptr<CheckpointFile> CheckpointStore::open(const Warn& warn) {
  std::string fault;
  try {
    auto file = verified(paths_.newest);
    good_stamp_ = stamp_of_newest();
    return file;
  } catch (const InputError& error) {
    fault = error.what();
  }
  try {
    auto file = verified(paths_.previous);
    warn(fmt::format("{}; going back to the previous checkpoint, {}, of step {}", fault,
                     printable(paths_.previous.native()), file->header().step));
    return file;
  } catch (const InputError& error) {
    if (fault != error.what()) fault += fmt::format(", and {}", error.what());
  }
  throw InputError(fmt::format(
      "cannot resume: {}; restore the checkpoint from a copy, or remove its files to start afresh",
      fault));
}

CheckpointStore::Stamp CheckpointStore::stamp_of_newest() const {
  std::error_code ignored;
  return {fs::file_size(paths_.newest, ignored), fs::last_write_time(paths_.newest, ignored)};
}

std::unique_ptr<StagedFile> CheckpointStore::stage() const {
  return std::make_unique<StagedFile>(
      paths_.newest, is_taken(paths_.next_newest) ? fs::path() : paths_.next_newest);
}

void CheckpointStore::publish(StagedFile& staged) {
  staged.sync();
  // With a second link, the newest name never goes missing. Not every file system has links,
  // and somebody's file may have the link's name.
  const bool keeps_newest = good_stamp_ == stamp_of_newest();
  const bool is_linked = keeps_newest && linkat(AT_FDCWD, paths_.newest.c_str(), AT_FDCWD,
                                                paths_.next_previous.c_str(), 0) == 0;
  if (keeps_newest && !is_linked) rename_file(paths_.newest, paths_.previous);
  try {
    staged.publish();
  } catch (const WriteError&) {
    if (is_linked) unlink(paths_.next_previous.c_str());
    throw;
  }
  good_stamp_ = stamp_of_newest();
  if (!is_linked) return;
  rename_file(paths_.next_previous, paths_.previous);
  if (const int error = sync_folder_of(paths_.previous); error != 0) {
    fail_to_write(paths_.previous, error);
  }
}

}  // namespace pk::io::detail
