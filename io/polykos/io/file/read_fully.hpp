#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace pk::io::detail {

struct ReadResult {
  std::size_t bytes = 0;  ///< Fewer than were asked for if the file ended, or a call failed.
  int error = 0;          ///< That call's `errno`.
};

/// Fills `out` from `offset` on, through short and interrupted reads. Threads may share the file.
ReadResult read_fully(int descriptor, std::uint64_t offset, std::span<std::byte> out) noexcept;

}  // namespace pk::io::detail
