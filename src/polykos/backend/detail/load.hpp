#pragma once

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

}  // namespace pk::detail
