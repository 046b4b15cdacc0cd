#pragma once

#include <Kokkos_Macros.hpp>
#include <cmath>
#include <cstdint>

// By default Random123's functions exist on the host or on the device, never on both.
#ifndef R123_CUDA_DEVICE
#define R123_CUDA_DEVICE KOKKOS_FUNCTION
#endif
#include <Random123/philox.h>

namespace pk::bench {

/// Two independent uniforms in (0, 1), of 52 bits each.
struct UniformPair {
  double first;
  double second;
};

KOKKOS_INLINE_FUNCTION double to_uniform(std::uint32_t high, std::uint32_t low) {
  const std::uint64_t bits = (std::uint64_t{high} << 32 | low) >> 12;
  return (static_cast<double>(bits) + 0.5) * 0x1p-52;
}

/// One block of Philox4x32-10.
KOKKOS_INLINE_FUNCTION UniformPair draw_uniforms(std::uint64_t seed, std::uint32_t step,
                                                 std::uint32_t index) {
  const philox4x32_key_t key{
      {static_cast<std::uint32_t>(seed), static_cast<std::uint32_t>(seed >> 32)}};
  const philox4x32_ctr_t bits = philox4x32_R(10, philox4x32_ctr_t{{index, step, 0, 0}}, key);
  return {to_uniform(bits.v[0], bits.v[1]), to_uniform(bits.v[2], bits.v[3])};
}

/// A standard normal, by Box and Muller's method.
KOKKOS_INLINE_FUNCTION double draw_normal(std::uint64_t seed, std::uint32_t step,
                                          std::uint32_t index) {
  const UniformPair uniforms = draw_uniforms(seed, step, index);
  return std::sqrt(-2 * std::log(uniforms.first)) * cospi(2 * uniforms.second);
}

}  // namespace pk::bench
