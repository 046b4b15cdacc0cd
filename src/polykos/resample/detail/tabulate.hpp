#pragma once

#include <cmath>

#include <polykos/kernels/detail/mailboxes.hpp>
#include <polykos/resample/detail/joined_sums.hpp>

// From the sums of all tiles to the table that `resample` reads, and the summary.
namespace pk::detail {

/// The sums of all tiles, on one device. Each lane of a team joins a run of tiles, so they lie
/// where neighbouring lanes read neighbouring words.
class TileSums {
 public:
  static Index words_for(Index tiles) { return divide_up(tiles, Team::size) * turn_words; }

  TileSums() = default;
  TileSums(double* words, Index tiles)
      : words_(words),
        tiles_(static_cast<int>(tiles)),
        per_lane_(static_cast<int>(divide_up(tiles, Team::size))) {}

  POLYKOS_FUNCTION int count() const { return tiles_; }
  POLYKOS_FUNCTION int per_lane() const { return per_lane_; }

  POLYKOS_FUNCTION void store(Index tile, const AnchoredSums& value) const {
    const auto [lane, turn] = divide_teams(tile, per_lane_);
    double* at = words_ + turn * turn_words + lane;
    at[0] = value.anchor.log_weight;
    at[Team::size] = value.anchor.value;
    at[2 * Team::size] = value.sums.weight;
    at[3 * Team::size] = value.sums.squared_weight;
    at[4 * Team::size] = value.sums.first_moment;
    at[5 * Team::size] = value.sums.second_moment;
  }

  /// Of the tile `lane * per_lane() + turn`.
  POLYKOS_FUNCTION AnchoredSums load(int lane, int turn) const {
    const double* at = words_ + turn * turn_words + lane;
    return {{at[0], at[Team::size]},
            {at[2 * Team::size], at[3 * Team::size], at[4 * Team::size], at[5 * Team::size]}};
  }

 private:
  static constexpr int turn_words = Team::size * int{sizeof(AnchoredSums) / sizeof(double)};

  double* words_ = nullptr;
  int tiles_ = 0;
  int per_lane_ = 0;
};

/// One team's work.
template <class Report>
struct Tabulate {
  Report report;
  TileSums tiles;
  Index item_count;
  WeightScale* scale;

  POLYKOS_FUNCTION void operator()(const Team& team, bool fills_table, bool reports) const {
    const int first = team.lane() * tiles.per_lane();
    const int count = lesser(tiles.per_lane(), tiles.count() - first);
    const AnchoredSums all = JoinedSums(team, join_run(team.lane(), count)).all();
    if (fills_table) fill_table(team, all, first, count);
    if (reports && team.lane() == 0) report(all.summary(item_count));
  }

  POLYKOS_FUNCTION AnchoredSums join_run(int lane, int count) const {
    if (tiles.per_lane() == 1) return count > 0 ? tiles.load(lane, 0) : AnchoredSums{};
    AnchoredSums run;
    if (count > 0) run.anchor = tiles.load(lane, 0).anchor;
    POLYKOS_UNROLL(8)
    for (int turn = 0; turn < count; ++turn) {
      Heaviest{}.join(run.anchor, tiles.load(lane, turn).anchor);
    }
    POLYKOS_UNROLL(4)
    for (int turn = 0; turn < count; ++turn) {
      run.sums += tiles.load(lane, turn).relative_to(run.anchor);
    }
    return run;
  }

  POLYKOS_FUNCTION void fill_table(const Team& team, const AnchoredSums& all, int first,
                                   int count) const {
    // A tile's entry is rounded down with a margin and its items' are rounded up, so its items
    // always cover it, whatever the order in which its sum was taken.
    const double units = all.sums.weight > 0 ? 0x1p52 * (1 / all.sums.weight) : 0;
    const double safe_units = units * (1 - 0x1p-32);
    const auto entry = [&](int turn) {
      const AnchoredSums tile = tiles.load(team.lane(), turn);
      const double factor = bounded_exp(tile.anchor.log_weight - all.anchor.log_weight);
      return std::floor(factor * tile.sums.weight * safe_units);
    };
    double running[1] = {};
    POLYKOS_UNROLL(4)
    for (int turn = 0; turn < count; ++turn) running[0] += entry(turn);
    double total = 0;
    team.scan_chunk(Sum<double>{}, running, total);

    double* before = reinterpret_cast<double*>(scale + 1);
    if (count > 0) before[first] = running[0];
    POLYKOS_UNROLL(4)
    for (int turn = 1; turn < count; ++turn) before[first + turn] = running[0] += entry(turn - 1);
    if (team.lane() == Team::size - 1) {
      before[tiles.count()] = total;
      *scale = {all.anchor.log_weight, units, total, static_cast<double>(item_count) / total};
    }
  }
};

/// One kernel for any number of devices, so that the report is compiled once and has the same bits.
template <class Report>
struct TabulateKernel {
  static constexpr int teams_per_sm = 0;
  /// Where the tiles' sums are in place, one team fills the table while another reports.
  static constexpr Index teams_in_place = 2;

  Tabulate<Report> tabulate;
  /// If not null, so many teams first fetch the tiles' sums, and the last of them does both.
  unsigned* arrivals;
  Index teams;
  MailboxTable mailboxes;

  POLYKOS_FUNCTION void operator()(const Team& team) const {
    const bool fetches = arrivals != nullptr;
    if (fetches) {
      const int tile = static_cast<int>(team.rank()) * Team::size + team.lane();
      if (tile < tabulate.tiles.count()) {
        tabulate.tiles.store(tile, mailboxes.of_tile<AnchoredSums>(tile));
      }
      if (!team.arrives_last(arrivals, teams)) return;
    }
    tabulate(team, fetches || team.rank() == 0, fetches || team.rank() == 1);
  }
};

}  // namespace pk::detail
