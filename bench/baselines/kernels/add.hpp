#pragma once

#include <Kokkos_Macros.hpp>
#include <cstdint>
#include <memory>

#include "baselines/common/rival.hpp"

namespace pk::bench {

KOKKOS_INLINE_FUNCTION std::uint32_t add_input_a(std::int64_t i) {
  return static_cast<std::uint32_t>(i) * 2654435761u;
}

KOKKOS_INLINE_FUNCTION std::uint32_t add_input_b(std::int64_t i) {
  return static_cast<std::uint32_t>(i) ^ 0x9e3779b9u;
}

/// The 64-bit sum of c(i) = a(i) + b(i), computed serially.
std::uint64_t exact_add_checksum(std::int64_t count);

/// c(i) = a(i) + b(i).
class AddRival : public Rival {
 public:
  /// The 64-bit sum of c.
  virtual std::uint64_t checksum() const = 0;
};

/// Hand-written CUDA with 16-byte loads and stores.
std::shared_ptr<AddRival> make_cuda_add(std::int64_t count);

}  // namespace pk::bench
