#pragma once

#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include <polykos/kernels/detail/launch.hpp>
#include <polykos/resample/detail/emit_chained.hpp>
#include <polykos/resample/detail/tabulate.hpp>

namespace pk {
namespace detail {

template <class Functor>
concept WeighsBatches = requires(const Functor& functor, const Index (&items)[Functor::batch],
                                 Sample (&samples)[Functor::batch]) {
  functor(items, samples);
};

template <class Functor, bool Store>
struct WeighItems {
  Functor functor;
  View<double> log_weights;

  POLYKOS_FUNCTION void add_one(Index i, AnchoredSums& sums) const {
    const Sample sample = kept(i, functor(i));
    if (sample.log_weight > no_weight) sums.add(sample);
  }

  /// A lane's next items, from `first` on.
  template <int Count>
  POLYKOS_FUNCTION void add_batch(Index first, AnchoredSums& sums) const {
    Index items[Count];
    Sample samples[Count];
    POLYKOS_UNROLL()
    for (int k = 0; k < Count; ++k) items[k] = first + k * Team::size;
    functor(items, samples);
    POLYKOS_UNROLL()
    for (int k = 0; k < Count; ++k) samples[k] = kept(items[k], samples[k]);
    sums.add_all(samples);
  }

  POLYKOS_FUNCTION Sample kept(Index i, Sample sample) const {
    if (!(std::fabs(sample.log_weight) < Extremes<double>::highest)) sample.log_weight = no_weight;
    if (Store) log_weights(i) = sample.log_weight;
    return sample;
  }
};

template <class Functor, class Report, int Teams, bool Fused>
struct WeighKernel {
  static constexpr int teams_per_sm = Teams % 10;
  WeighItems<Functor, (Teams < 10)> work;
  Tiling tiling;
  Index first_tile;
  /// Takes the sums from `first_tile` on. A lone device has none, and puts them in place.
  AnchoredSums* mailbox;
  TileSums in_place;
  Tabulate<Report> tabulate;
  unsigned* arrivals;

  POLYKOS_FUNCTION void operator()(const Team& team) const {
    const Index tile = first_tile + team.rank();
    const Interval items = tiling.items_of(tile);
    AnchoredSums own;
    Index next = items.begin + team.lane();
    if constexpr (WeighsBatches<Functor>) {
      constexpr int batch = Functor::batch;
      POLYKOS_UNROLL(1)
      for (; next + (batch - 1) * Team::size < items.end; next += batch * Team::size) {
        work.template add_batch<batch>(next, own);
      }
    }
    POLYKOS_UNROLL(1)
    for (; next < items.end; next += Team::size) work.add_one(next, own);

    const JoinedSums sums(team, own);
    if (team.lane() == 0) {
    if (mailbox != nullptr) {
      mailbox[team.rank()] = sums.all();
    } else {
      in_place.store(tile, sums.all());
    }
    }
    if constexpr (Fused) if (team.arrives_last(arrivals, in_place.count())) tabulate(team, true, true);
  }
};

}  // namespace detail

/// Queues `functor(i)`, which returns a Sample, for every item, and sets the weights from it. Then
/// `report(summary)` runs once on every device, as in `single`. The host does not wait.
///
/// A functor that has a constant `batch` may also take `(const Index (&items)[batch], Sample
/// (&samples)[batch])`, and so overlap the loads and the arithmetic of several items.
template <int Teams = 3, bool Fused = false, class Functor, class Report>
void weigh(const std::string& label, const Weights& weights, const Functor& functor,
           const Report& report) {
  using namespace detail;
  WeightsState& state = state_of(weights);
  const Range<1> range = state.log_weights().range();
  const WeighItems<Functor, (Teams < 10)> work{functor, state.log_weights().write()};
  const Launch launch(range.group(), label, Launch::Kind::split, Internals::state(range),
                      AnyFunctor(work));
  const Launch reporting(range.group(), label + " (report)", Launch::Kind::replicated, {},
                         AnyFunctor(report));
  GroupState& group = launch.group();
  const Tiling& tiling = state.tiling();
  const Mailboxes mailboxes(group, launch.partition(), tiling, 0, sizeof(AnchoredSums));
  const bool is_alone = group.size() == 1;
  state.mark_weighed();

  const auto sums_on = [&](DeviceId device, std::vector<Access>& accesses) {
    const Index words = TileSums::words_for(tiling.count());
    return TileSums(group.scratch().partials<double>(device, words, accesses), tiling.count());
  };
  const auto tabulate_on = [&](DeviceId device, std::vector<Access>& accesses) {
    const Segment segment{{device}, {}};
    for (Access& use : reporting.accesses(segment)) accesses.push_back(std::move(use));
    return Tabulate<Report>{reporting.bind(report, segment), sums_on(device, accesses), range.end(),
         access<WeightScale>(state.table(device), Usage::write, accesses)};
  };
  for (const DeviceId device : group.ids()) {
    for (const Segment& segment : launch.tiled_segments(device, tiling.rows_per_block)) {
      std::vector<Access> accesses = launch.accesses(segment);
      const Interval tiles = tiling.tiles_of(segment.rows);
      WeighKernel<Functor, Report, Teams, Fused> kernel{launch.bind(work, segment), tiling, tiles.begin, nullptr, {}, tabulate_on(device, accesses), group.scratch().arrivals(device, 1, accesses)};
      if (is_alone) {
        kernel.in_place = sums_on(device, accesses);
      } else {
        kernel.mailbox = access<AnchoredSums>(mailboxes.of(device), Usage::write, accesses) +
                         (tiles.begin - mailboxes.tiles_of(device).begin);
      }
      emit_chained(group, segment.queue, label, std::move(accesses), tiles.size(), kernel);
    }
  }
  if (Fused) return;
  mailboxes.share(label);
  const Index teams = is_alone ? TabulateKernel<Report>::teams_in_place
                               : greater<Index>(divide_up(tiling.count(), Team::size), 1);
  for (const DeviceId device : group.ids()) {
    std::vector<Access> accesses = mailboxes.reads();
    const TabulateKernel<Report> kernel{tabulate_on(device, accesses),
        is_alone ? nullptr : group.scratch().arrivals(device, 1, accesses),
        teams,
        mailboxes.table()};
    emit_chained(group, {device}, reporting.label(), std::move(accesses), teams, kernel);
  }
}

}  // namespace pk
