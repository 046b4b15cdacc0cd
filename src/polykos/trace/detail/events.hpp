#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

// What a trace holds, as plain data. docs/formats.md describes the file.
namespace pk::detail {

/// Nanoseconds on the clock that all processes of a host share.
inline std::int64_t trace_clock() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// The texts are literals, and empty when unknown.
struct CopyFacts {
  std::uint64_t bytes = 0;
  std::string_view direction{};
  std::string_view from{};
  std::string_view to{};
  std::uint64_t host_address = 0;
  std::string_view route{};
  std::optional<int> peer{};
};

struct TraceQueue {
  int device = 0;
  std::uint32_t stream = 0;
  std::string_view lane{};
  bool is_default_stream = false;
};

/// A kernel, copy or memset.
struct DeviceEvent {
  std::string_view category;
  std::string_view name;
  std::int64_t start = 0;
  std::int64_t end = 0;
  TraceQueue queue{};
  std::uint32_t correlation = 0;
  bool is_in_graph = false;
  std::uint64_t blocks = 0;
  std::uint64_t threads = 0;
  CopyFacts copy{};
  /// The devices whose events it waited for, at the earliest from when it was issued.
  std::span<const int> after{};
  std::int64_t issued = 0;
};

/// Something that a host thread spent time on.
struct HostEvent {
  std::string_view category;
  std::string_view name;
  std::int64_t start = 0;
  std::int64_t end = 0;
  int thread = 0;
  std::uint32_t correlation = 0;
  std::uint64_t bytes = 0;
  std::uint32_t stream = 0;
  std::uint32_t count = 0;
  std::optional<int> device{};
};

/// The time that a thread spent passing messages. Both ends give a message the same number.
struct NetworkEvent {
  std::int64_t start = 0;
  std::int64_t end = 0;
  int thread = 0;
  std::uint64_t bytes = 0;  ///< Those sent.
  std::span<const int> sent{};
  std::span<const int> received{};
};

/// A process's place in a job. Times are in nanoseconds.
struct TraceRank {
  int rank = 0;
  int ranks = 1;
  std::string clock{};            ///< The host of rank 0.
  std::int64_t clock_offset = 0;  ///< How far this process's clock is ahead of that one's.
  std::int64_t clock_error = 0;
};

/// The operating system's number for the calling thread.
int this_thread_number();

}  // namespace pk::detail
