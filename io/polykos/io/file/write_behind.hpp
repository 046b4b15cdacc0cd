#pragma once

#include <cstddef>
#include <cstdint>
#include <future>
#include <span>
#include <vector>

namespace pk::io::detail {

/// Collects small writes to a file, and makes them in order on another thread while the next ones
/// collect. It holds two batches of about 1 MiB. Each call returns the `errno` of an earlier write
/// that failed, or 0.
class WriteBehind {
 public:
  static constexpr std::size_t largest_write = std::size_t{256} << 10;

  /// The descriptor must outlive it.
  explicit WriteBehind(int descriptor) : descriptor_(descriptor) {}

  int write(std::uint64_t offset, std::span<const std::byte> bytes) noexcept;
  /// Waits until the file has everything.
  int finish() noexcept;

  /// Corrects what was just read from the file, by the writes that it may still have lacked.
  void overlay(std::uint64_t offset, std::span<std::byte> bytes) const noexcept;

 private:
  struct Batch {
    struct Extent {
      std::uint64_t offset;
      std::size_t size;
    };
    std::vector<Extent> extents;
    std::vector<std::byte> bytes;

    int write_to(int descriptor) const noexcept;
  };

  int wait() noexcept;

  int descriptor_;
  Batch collected_;
  Batch sent_;
  /// Last, so that its thread ends before the batch does.
  std::future<int> sending_;
};

}  // namespace pk::io::detail
