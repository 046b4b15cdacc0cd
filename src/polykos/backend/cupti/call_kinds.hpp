#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace pk::detail::cupti {

/// What the tracer does with a CUDA function.
enum class CallKind : std::uint8_t {
  ignored,      ///< Called all the time, and never slow.
  bookkeeping,  ///< Recorded only if it is slow.
  plain,
  poll,
  work,  ///< It issues device work. The kinds below have parameters that we read.
  copy,
  allocation,
  event_record,
  stream_wait,
  stream_synchronize
};

/// Takes a name with or without its suffixes, as in "cudaMemcpyAsync_ptsz_v7000".
CallKind kind_of_call(std::string_view name);
/// The name without its suffixes.
std::string_view plain_name(std::string_view name);

// The first parameters of each kind, which the runtime and the driver share.

struct CopyParameters {
  std::uint64_t to;
  std::uint64_t from;
  std::size_t bytes;
};

struct AllocationParameters {
  void* result;
  std::size_t bytes;
};

}  // namespace pk::detail::cupti
