#pragma once

#include <sys/stat.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string_view>

#include <polykos/io/file/write_behind.hpp>
#include <polykos/io/hdf5/output_calls.hpp>

namespace pk::io::detail {

/// The next contents of a file, kept in its folder until publish() swaps them in.
///
/// Where the file system allows, they have no name meanwhile, so that even a killed process leaves
/// nothing behind. Elsewhere the next writer of that file removes them. Transfers never throw: the
/// first failure is kept for throw_if_failed().
class StagedFile {
 public:
  /// Throws WriteError if `path` cannot be written. Where the contents need a name, it is
  /// `spare_name`, which must be free and in the same folder, or else a hidden one.
  explicit StagedFile(std::filesystem::path path, std::filesystem::path spare_name = {});
  /// Opens the target itself, as if it had just been published.
  struct InPlace {};
  StagedFile(std::filesystem::path path, InPlace);
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  ~StagedFile();

  /// The target, as the caller named it.
  const std::filesystem::path& path() const { return path_; }
  bool target_has_contents() const { return original_ && original_->st_size > 0; }
  std::uint64_t size() const { return size_; }

  /// Starts from the target's contents, if any. publish() then refuses a target that has changed.
  void copy_target();

  /// Lets another thread make the small writes from now on, whose failure then shows some calls
  /// later, or in `sync`.
  void write_behind();

  /// Bytes past the end read as zero.
  void read(std::uint64_t offset, std::span<std::byte> bytes) noexcept;
  void write(std::uint64_t offset, std::span<const std::byte> bytes) noexcept;
  void resize(std::uint64_t size) noexcept;

  /// For writing it past this object, whose `size` does not grow by that. With a name, the contents
  /// outlive a killed process until the next writer removes them.
  OpenedFile share(bool needs_name);
  void sync();

  /// Syncs the contents, renames them over the target and syncs the folder. Later transfers change
  /// the target in place, and a later call syncs them and checks that it is still the target.
  void publish();

  void throw_if_failed() const;

  /// Throws a WriteError with the path and `cause`.
  [[noreturn]] void refuse(std::string_view cause) const;

 private:
  [[noreturn]] void fail(int error) const;
  void note(int error) noexcept;
  void catch_up() noexcept;
  void inspect_target();
  bool create(const std::filesystem::path& name, mode_t permissions);
  void claim_usual_name(mode_t permissions);
  void open_temporary();
  bool link_as(const std::filesystem::path& name);
  bool target_has_changed() const;

  std::filesystem::path path_;
  std::filesystem::path target_;  // absolute, with symbolic links followed
  std::filesystem::path spare_name_;
  std::filesystem::path temporary_;  // empty while the contents have no name
  std::optional<struct stat> original_;
  int descriptor_ = -1;
  std::optional<WriteBehind> behind_;
  int first_error_ = 0;
  std::uint64_t size_ = 0;
  bool may_take_usual_name_ = false;
  bool is_update_ = false;
  bool is_published_ = false;
};

}  // namespace pk::io::detail
