#pragma once

#include <cstdint>
#include <cstring>
#include <span>

#include <polykos/support/index.hpp>

// A result's digest is the sum of a hash of each element's bits and position. Sums of integers do
// not depend on their order, so devices and chunks can each do their own part.
namespace pk::workload::detail {

// The multipliers are those of SplitMix64's finaliser.
POLYKOS_FUNCTION std::uint64_t scramble(std::uint64_t word) {
  word = (word ^ (word >> 30)) * 0xBF58476D1CE4E5B9;
  word = (word ^ (word >> 27)) * 0x94D049BB133111EB;
  return word ^ (word >> 31);
}

template <class T>
POLYKOS_FUNCTION std::uint64_t digest_term(Index position, T value) {
  static_assert(sizeof(T) <= sizeof(std::uint64_t));
  std::uint64_t bits = 0;
  memcpy(&bits, &value, sizeof(T));
  return scramble(scramble(static_cast<std::uint64_t>(position) + 1) ^ bits);
}

/// The digest of some series, laid end to end.
inline std::uint64_t digest_of(std::initializer_list<std::span<const double>> parts) {
  std::uint64_t digest = 0;
  Index position = 0;
  for (const std::span<const double> part : parts) {
    for (const double value : part) digest += digest_term(position++, value);
  }
  return digest;
}

}  // namespace pk::workload::detail
