#pragma once

#include <cstdint>

#include <polykos/backend/detail/space.hpp>
#include <polykos/support/index.hpp>

namespace pk::detail {

/// Unsigned keys of 4 or 8 bytes, and a value of 4 bytes for each unless `values` is null.
struct RadixSort {
  Index count = 0;
  int key_bytes = 4;
  /// The keys' higher bits are 0.
  int key_bits = 32;
  void* keys = nullptr;
  void* spare_keys = nullptr;
  std::uint32_t* values = nullptr;
  std::uint32_t* spare_values = nullptr;
  void* room = nullptr;

  /// What `room` must hold. Asking CUB would open a context on whichever GPU is current.
  static Index room_bytes(Index count);
};

/// Queues a stable sort, which leaves its result in `keys` and `values`.
void radix_sort(const Space& space, const std::string& label, const RadixSort& sort);

}  // namespace pk::detail
