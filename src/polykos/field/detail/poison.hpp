#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

// On simulated devices, an element that a kernel must not use holds poison. As a float or a double
// it is a NaN, which arithmetic hands on. Elements of fewer than 4 bytes have no value to spare.
namespace pk::detail {

inline constexpr std::uint32_t poison_word = 0xFFFDA5A5;

inline void write_poison(void* element, std::size_t bytes) {
  for (std::size_t at = 0; at + sizeof(poison_word) <= bytes; at += sizeof(poison_word)) {
    std::memcpy(static_cast<char*>(element) + at, &poison_word, sizeof(poison_word));
  }
}

inline bool is_poison(const void* element, std::size_t bytes) {
  constexpr std::uint32_t sign = 0x80000000;
  std::uint32_t word = 0;
  for (std::size_t at = 0; at + sizeof(word) <= bytes; at += sizeof(word)) {
    std::memcpy(&word, static_cast<const char*>(element) + at, sizeof(word));
    if ((word | sign) != poison_word) return false;
  }
  return word != 0;
}

}  // namespace pk::detail
