#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

#include <polykos/support/portability.hpp>

namespace pk::detail {

/// The number of bits that `value`, which is not negative, needs.
POLYKOS_FUNCTION int bit_width(int value) {
#if POLYKOS_ON_GPU
  return 32 - __clz(value);
#else
  return value == 0 ? 0 : 32 - __builtin_clz(static_cast<unsigned>(value));
#endif
}

POLYKOS_FUNCTION double double_from_bits(std::uint64_t bits) {
  double value = 0;
  memcpy(&value, &bits, sizeof(value));
  return value;
}

/// The upper half of the 128-bit product.
POLYKOS_FUNCTION std::uint64_t multiply_high(std::uint64_t a, std::uint64_t b) {
#if POLYKOS_ON_GPU
  return __umul64hi(a, b);
#else
  return static_cast<std::uint64_t>(static_cast<__uint128_t>(a) * b >> 64);
#endif
}

double host_inverse_normal_cdf(double probability);

POLYKOS_FUNCTION double inverse_normal_cdf(double probability) {
#if POLYKOS_ON_GPU
  return normcdfinv(probability);
#else
  return host_inverse_normal_cdf(probability);
#endif
}

}  // namespace pk::detail
