#pragma once

#include <cstddef>
#include <cstring>
#include <type_traits>

#include <polykos/support/portability.hpp>

namespace pk::detail {

/// Loads a value that no thread of this kernel writes. On a GPU the compiler may then move the
/// load above stores, which is what lets several be in flight for each thread.
template <class T>
POLYKOS_FUNCTION T load_read_only(const T* address) {
#if POLYKOS_ON_GPU
  if constexpr (std::is_arithmetic_v<T> && !std::is_same_v<T, bool>) {
    return __ldg(address);
  } else if constexpr (alignof(T) >= 4) {
    using Word =
        std::conditional_t<alignof(T) >= 16, uint4,
                           std::conditional_t<alignof(T) >= 8, unsigned long long, unsigned>>;
    Word words[sizeof(T) / sizeof(Word)];
#pragma unroll
    for (unsigned k = 0; k < sizeof(T) / sizeof(Word); ++k) {
      words[k] = __ldg(reinterpret_cast<const Word*>(address) + k);
    }
    T value;
    memcpy(&value, words, sizeof(T));
    return value;
  } else {
    return *address;
  }
#else
  return *address;
#endif
}

/// The same for users' kernels. nvcc neither hoists the loads above out of a loop's test nor
/// unrolls such a loop, which halves a sparse product's speed. This form it optimises like any
/// other, and mostly still finds to be read-only, provided that `restricted` stands outside any
/// inner block.
template <class T>
POLYKOS_FUNCTION T load_element(const T* origin, std::ptrdiff_t offset) {
  [[maybe_unused]] const T* __restrict__ restricted = origin;
  if constexpr (std::is_arithmetic_v<T>) {
    return restricted[offset];
  } else {
    return load_read_only(origin + offset);
  }
}

}  // namespace pk::detail
