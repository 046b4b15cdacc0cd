#pragma once

#include <filesystem>

namespace pk::io::detail {

/// The right to a checkpoint's files. The kernel holds it, so it ends with the process.
class CheckpointLock {
 public:
  /// Throws UsageError if another run has it, and WriteError if `file` cannot be made.
  CheckpointLock(std::filesystem::path file, const std::filesystem::path& checkpoint);
  CheckpointLock(const CheckpointLock&) = delete;
  CheckpointLock& operator=(const CheckpointLock&) = delete;
  ~CheckpointLock();

  /// False on a file system that has no locks.
  bool is_enforced() const { return is_enforced_; }
  /// Whether the file was there already, as it is after a run was killed.
  bool was_abandoned() const { return was_abandoned_; }

 private:
  std::filesystem::path file_;
  int descriptor_ = -1;
  bool is_enforced_ = true;
  bool was_abandoned_ = false;
};

}  // namespace pk::io::detail
