#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <polykos/support/index.hpp>

namespace pk::solve::detail {

/// The host's copy of a Jagged.
struct StoredJagged {
  std::vector<std::uint16_t> rows;
  std::vector<std::int32_t> starts;
  int long_rows = 0;
};

/// For a small matrix with these row offsets.
StoredJagged jagged_order(std::span<const Index> indptr);

}  // namespace pk::solve::detail
