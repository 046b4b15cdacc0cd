#include <fmt/format.h>

#include <bit>
#include <limits>
#include <numeric>

#include <polykos/array/split.hpp>
#include <polykos/kernels/detail/league_plan.hpp>
#include <polykos/support/error.hpp>

namespace pk::detail {

int LeaguePlan::checked_level(int level) {
  if (level == 0 || level == 1) return level;
  throw UsageError(fmt::format("there is no scratch level {}; use 0 or 1", level));
}

Box LeaguePlan::checked_rows(const std::string& kernel, Index value_bytes) const {
  constexpr Index most_threads = 1024;
  // Of a GPU's 48 KiB, Kokkos's collectives take 16 bytes a thread and a little more.
  const Index most_scratch[] = {(Index{47} << 10) - Index{16} * team_size, Index{20} << 20};
  const auto refuse = [&](const std::string& cause) {
    throw UsageError(fmt::format("kernel '{}' {}", kernel, cause));
  };
  if (league_size < 0 || league_size > std::numeric_limits<int>::max()) {
    refuse(fmt::format("cannot have a league of {}; use 0 to 2^31-1 teams", league_size));
  }
  if (vector_length > 32 || !std::has_single_bit(static_cast<unsigned>(vector_length))) {
    refuse(fmt::format("cannot have the vector length {}; use a power of two up to 32",
                       vector_length));
  }
  if (team_size < 1 || Index{team_size} * vector_length > most_threads) {
    refuse(
        fmt::format("cannot have teams of {} threads with {} vector lanes; the product must be "
                    "from 1 to {}",
                    team_size, vector_length, most_threads));
  }
  for (const int level : {0, 1}) {
    const Index bytes = bytes_per_team[level] +
                        (bytes_per_thread[level] + (level == 0 ? value_bytes : 0)) * team_size;
    if (bytes_per_team[level] < 0 || bytes_per_thread[level] < 0 || bytes > most_scratch[level]) {
      refuse(fmt::format("needs {} bytes of level-{} scratch a team, and the most is {}; use {}",
                         bytes, level, most_scratch[level],
                         level == 0 ? "level 1, or a smaller team" : "an array"));
    }
  }
  checked_rule(0, rows_per_team);
  return box_of({league_size * rows_per_team}, "a league");
}

Tiling LeaguePlan::tiling(const SplitRule& rule) const {
  Index tile_rows = std::lcm(tile_size(rule.rows), rows_per_team);
  if (rule.granule() % tile_rows != 0) tile_rows = rule.granule();
  return {rule.rows, 1, tile_rows, 1, tile_rows / rows_per_team};
}

CallKey LeaguePlan::added_to(CallKey key) const {
  for (const Index word :
       {league_size, Index{team_size}, Index{vector_length}, rows_per_team, bytes_per_team[0],
        bytes_per_team[1], bytes_per_thread[0], bytes_per_thread[1]}) {
    key.push_back(word);
  }
  return key;
}

}  // namespace pk::detail
