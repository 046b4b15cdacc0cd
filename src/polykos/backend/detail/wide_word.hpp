#pragma once

#include <cstdint>

namespace pk::detail {

/// The most that a GPU's thread loads at once.
struct alignas(16) WideWord {
  std::uint64_t halves[2];
};

}  // namespace pk::detail
