#pragma once

// Random123 would otherwise mark its functions for the device alone.
#if defined(__CUDACC__) && !defined(R123_CUDA_DEVICE)
#define R123_CUDA_DEVICE __host__ __device__
#endif

#include <Random123/philox.h>

#include <polykos/support/portability.hpp>

namespace pk::detail {

/// One block of Philox4x32-10.
POLYKOS_FUNCTION philox4x32_ctr_t philox(philox4x32_ctr_t counter, philox4x32_key_t key) {
#if POLYKOS_ON_GPU
  // Random123's rounds, but for their products, after each of which nvcc would add a zero.
  struct Product {
    unsigned low, high;
  };
  const auto multiply = [](unsigned a, unsigned b) {
    Product product;
    asm("{.reg .b64 wide; mul.wide.u32 wide, %2, %3; mov.b64 {%0, %1}, wide;}"
        : "=r"(product.low), "=r"(product.high)
        : "r"(a), "r"(b));
    return product;
  };
#pragma unroll
  for (int round = 0; round < 10; ++round) {
    const Product first = multiply(counter.v[0], PHILOX_M4x32_0);
    const Product second = multiply(counter.v[2], PHILOX_M4x32_1);
    counter = {{second.high ^ counter.v[1] ^ key.v[0], second.low,
                first.high ^ counter.v[3] ^ key.v[1], first.low}};
    key = {{key.v[0] + PHILOX_W32_0, key.v[1] + PHILOX_W32_1}};
  }
  return counter;
#else
  return philox4x32_R(10, counter, key);
#endif
}

}  // namespace pk::detail
