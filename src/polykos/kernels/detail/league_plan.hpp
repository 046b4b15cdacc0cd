#pragma once

#include <string>

#include <polykos/array/detail/tiling.hpp>
#include <polykos/array/range.hpp>
#include <polykos/runtime/detail/call_cache.hpp>

namespace pk::detail {

/// What a TeamPolicy asks for.
struct LeaguePlan {
  Index league_size = 0;
  int team_size = 1;
  int vector_length = 1;
  Index rows_per_team = 1;
  Index bytes_per_team[2] = {};
  Index bytes_per_thread[2] = {};

  /// Throws UsageError unless `level` is 0 or 1.
  static int checked_level(int level);
  /// The teams' rows. Throws UsageError, naming the kernel, for what no GPU could launch, where
  /// each thread also needs `value_bytes` of level-0 scratch for a reduction.
  Box checked_rows(const std::string& kernel, Index value_bytes) const;
  /// For a reduction. A tile's items are teams, and it ends where shards may.
  Tiling tiling(const SplitRule& rule) const;
  CallKey added_to(CallKey key) const;
};

}  // namespace pk::detail
