#pragma once

#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include <polykos/kernels/detail/emit.hpp>
#include <polykos/kernels/detail/launch.hpp>
#include <polykos/kernels/detail/mailboxes.hpp>
#include <polykos/kernels/detail/tile_walk.hpp>
#include <polykos/resample/detail/weight_sums.hpp>

namespace pk {
namespace detail {

/// One copy of this code serves every tile and then the table, which so finds it in the
/// instruction cache.
POLYKOS_OUTLINED_FUNCTION AnchoredSums join_lanes(Team team, AnchoredSums own) {
  const Sample anchor = team.reduce(Heaviest{}, own.anchor);
  return {anchor, team.reduce(Sum<WeightSums>{}, own.relative_to(anchor))};
}

/// The number of devices decides which kernel reports, so both call one compiled copy.
template <class Report>
// NOLINTNEXTLINE(performance-unnecessary-value-param)
POLYKOS_OUTLINED_FUNCTION void report_apart(Report report, AnchoredSums all, Index item_count) {
  report(all.summary(item_count));
}

/// One team turns the sums of all tiles into the table and the summary.
template <class Report>
struct Tabulate {
  Report report;
  AnchoredSums* tiles;
  int tile_count;
  Index item_count;
  WeightScale* scale;
  unsigned* arrivals;

  POLYKOS_FUNCTION void operator()(const Team& team) const {
    double* before = reinterpret_cast<double*>(scale + 1);
    const int per_lane = static_cast<int>(divide_up(tile_count, Team::size));
    const int begin = team.lane() * per_lane;
    const int end = lesser(begin + per_lane, tile_count);
    AnchoredSums own = begin < end ? tiles[begin] : AnchoredSums{};
    if (per_lane > 1) {
      POLYKOS_UNROLL(8)
      for (int tile = begin; tile < end; ++tile) Heaviest{}.join(own.anchor, tiles[tile].anchor);
      own.sums = {};
      POLYKOS_UNROLL(2)
      for (int tile = begin; tile < end; ++tile) own.sums += tiles[tile].relative_to(own.anchor);
    }
    const AnchoredSums all = join_lanes(team, own);

    // A tile's entry is rounded down with a margin and its items' are rounded up, so its items
    // always cover it, whatever the order in which its sum was taken.
    const double units = all.sums.weight > 0 ? 0x1p52 * (1 / all.sums.weight) : 0;
    const double safe_units = units * (1 - 0x1p-32);
    double running[1] = {};
    POLYKOS_UNROLL(1)
    for (int tile = begin; tile < end; ++tile) {
      const double factor = bounded_exp(tiles[tile].anchor.log_weight - all.anchor.log_weight);
      if (tile > begin) before[tile] = running[0];
      running[0] += std::floor(factor * tiles[tile].sums.weight * safe_units);
    }
    double total = 0;
    team.scan_chunk(Sum<double>{}, running, total);
    if (begin < end) before[begin] = running[0];
    POLYKOS_UNROLL(4)
    for (int tile = begin + 1; tile < end; ++tile) before[tile] += running[0];
    if (team.lane() == Team::size - 1) {
      before[tile_count] = total;
      *scale = {all.anchor.log_weight, units, total, static_cast<double>(item_count) / total};
    }
    if (team.lane() == 0) report_apart(report, all, item_count);
  }
};

template <class Functor>
struct WeighItem {
  Functor functor;
  View<double> log_weights;

  POLYKOS_FUNCTION void operator()(Index i, AnchoredSums& sums) const {
    const Sample sample = functor(i);
    const bool has_weight = std::fabs(sample.log_weight) < Extremes<double>::highest;
    log_weights(i) = has_weight ? sample.log_weight : no_weight;
    if (has_weight) sums.add(sample);
  }
};

template <class Functor, class Report>
struct WeighKernel {
  WeighItem<Functor> item;
  TileWalk<1> walk;
  Index first_tile;
  AnchoredSums* out;
  /// On a lone device the last team goes on to the table. Otherwise it has no tiles.
  Tabulate<Report> tabulate;

  POLYKOS_FUNCTION void operator()(const Team& team) const {
    AnchoredSums own;
    walk.run<1>(team, first_tile + team.rank(), item, own);
    const AnchoredSums all = join_lanes(team, own);
    if (team.lane() == 0) out[team.rank()] = all;
    if (tabulate.tiles != nullptr && team.arrives_last(tabulate.arrivals, tabulate.tile_count)) {
      tabulate(team);
    }
  }
};

template <class Report>
struct CollectWeightsKernel {
  MailboxTable table;
  Index teams;
  Tabulate<Report> tabulate;

  POLYKOS_FUNCTION void operator()(const Team& team) const {
    const int tile = static_cast<int>(team.rank()) * Team::size + team.lane();
    if (tile < tabulate.tile_count) tabulate.tiles[tile] = table.of_tile<AnchoredSums>(tile);
    if (team.arrives_last(tabulate.arrivals, teams)) tabulate(team);
  }
};

}  // namespace detail

/// Queues `functor(i)`, which returns a Sample, for every item, and sets the weights from it. Then
/// `report(summary)` runs once on every device, as in `single`. The host does not wait.
template <class Functor, class Report>
void weigh(const std::string& label, const Weights& weights, const Functor& functor,
           const Report& report) {
  using namespace detail;
  WeightsState& state = state_of(weights);
  const Range<1> range = state.log_weights().range();
  const WeighItem<Functor> item{functor, state.log_weights().write()};
  const Launch launch(range.group(), label, Launch::Kind::split, Internals::state(range),
                      AnyFunctor(item));
  const Launch reporting(range.group(), label + " (report)", Launch::Kind::replicated, {},
                         AnyFunctor(report));
  GroupState& group = launch.group();
  const Tiling& tiling = state.tiling();
  const Mailboxes mailboxes(group, launch.partition(), tiling, 0, sizeof(AnchoredSums));
  const bool is_alone = group.size() == 1 && tiling.count() > 0;
  state.mark_weighed();

  const auto tabulate_on = [&](DeviceId device, AnchoredSums* tiles,
                               std::vector<Access>& accesses) {
    const Segment segment{{device}, {}};
    for (Access& use : reporting.accesses(segment)) accesses.push_back(std::move(use));
    return Tabulate<Report>{reporting.bind(report, segment),
                            tiles,
                            static_cast<int>(tiling.count()),
                            range.end(),
                            access<WeightScale>(state.table(device), Usage::write, accesses),
                            group.scratch().arrivals(device, 1, accesses)};
  };

  for (const DeviceId device : group.ids()) {
    for (const Segment& segment : launch.tiled_segments(device, tiling.rows_per_block)) {
      std::vector<Access> accesses = launch.accesses(segment);
      const Interval tiles = tiling.tiles_of(segment.rows);
      auto* own = access<AnchoredSums>(mailboxes.of(device), Usage::write, accesses);
      const WeighKernel<Functor, Report> kernel{
          launch.bind(item, segment),
          {tiling, launch.box()},
          tiles.begin,
          own + (tiles.begin - mailboxes.tiles_of(device).begin),
          tabulate_on(device, is_alone ? own : nullptr, accesses)};
      emit_teams(group, segment.queue, label, std::move(accesses), tiles.size(), kernel);
    }
  }
  if (is_alone) return;
  mailboxes.share(label);
  const Index teams = greater<Index>(divide_up(tiling.count(), Team::size), 1);
  for (const DeviceId device : group.ids()) {
    std::vector<Access> accesses = mailboxes.reads();
    auto* tiles = group.scratch().partials<AnchoredSums>(device, tiling.count(), accesses);
    const CollectWeightsKernel<Report> kernel{mailboxes.table(), teams,
                                              tabulate_on(device, tiles, accesses)};
    emit_teams(group, {device}, reporting.label(), std::move(accesses), teams, kernel);
  }
}

}  // namespace pk
