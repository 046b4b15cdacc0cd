#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>

// The system calls that every writer of files needs.
namespace pk::io::detail {

/// A file that is open for writing, and that somebody else closes.
struct OpenedFile {
  int descriptor = -1;
  /// As the user named it.
  std::filesystem::path path;
  /// Absolute, for other processes to open. Empty if it has none.
  std::filesystem::path name;
};

/// Throws a WriteError with the path, the cause that `errno` gave, and a remedy.
[[noreturn]] void fail_to_write(const std::filesystem::path& path, int error);

/// Unlike `canonical`, this also follows a link to a file that does not exist yet.
std::filesystem::path follow_links(std::filesystem::path path);

/// Whether the path still leads to this open file.
bool is_open_as(const std::filesystem::path& path, int descriptor);

/// Whether a file of this size would pass `ulimit -f`.
bool passes_size_limit(std::uint64_t size);

/// These return `errno`, or 0. A write beyond the file size limit fails without a signal.
int sync_folder_of(const std::filesystem::path& file);
int write_fully(int descriptor, std::uint64_t offset, std::span<const std::byte> bytes) noexcept;

}  // namespace pk::io::detail
