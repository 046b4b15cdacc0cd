#pragma once

#include <string>
#include <utility>
#include <vector>

#include <polykos/kernels/detail/launch.hpp>
#include <polykos/resample/detail/emit_chained.hpp>
#include <polykos/resample/detail/weigh_kernel.hpp>

namespace pk {

/// Queues `functor(i)`, which returns a Sample, for every item, and sets the weights from it. Then
/// `report(summary)` runs once on every device, as in `single`. The host does not wait.
///
/// A functor with a `static constexpr int batch` may also take `(const Index (&items)[batch],
/// Sample (&samples)[batch])`, to overlap the work of several items. Most items of a large array
/// then go that way, and the same ones on any split.
template <class Functor, class Report>
void weigh(const std::string& label, const Weights& weights, const Functor& functor,
           const Report& report) {
  using namespace detail;
  WeightsState& state = state_of(weights);
  const Range<1> range = state.log_weights().range();
  const WeighItems<Functor> work{functor, state.log_weights().write()};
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
  for (const DeviceId device : group.local_ids()) {
    for (const Segment& segment : launch.tiled_segments(device, tiling.rows_per_block)) {
      std::vector<Access> accesses = launch.accesses(segment);
      const Interval tiles = tiling.tiles_of(segment.rows);
      WeighKernel<Functor> kernel{launch.bind(work, segment), tiling, tiles.begin};
      if (is_alone) {
        kernel.in_place = sums_on(device, accesses);
      } else {
        kernel.mailbox = access<AnchoredSums>(mailboxes.of(device), Usage::write, accesses) +
                         (tiles.begin - mailboxes.tiles_of(device).begin);
      }
      emit_chained(group, segment.queue, label, std::move(accesses), tiles.size(), kernel);
    }
  }
  mailboxes.share_tiles(label);
  const Index teams = is_alone ? TabulateKernel<Report>::teams_in_place
                               : greater<Index>(divide_up(tiling.count(), Team::size), 1);
  for (const DeviceId device : group.local_ids()) {
    const Segment segment{{device}, {}};
    std::vector<Access> accesses = mailboxes.reads();
    for (Access& use : reporting.accesses(segment)) accesses.push_back(std::move(use));
    const TabulateKernel<Report> kernel{
        {reporting.bind(report, segment), sums_on(device, accesses), range.end(),
         access<WeightScale>(state.table(device), Usage::write, accesses)},
        is_alone ? nullptr : group.scratch().arrivals(device, 1, accesses),
        teams,
        mailboxes.table()};
    emit_chained(group, {device}, reporting.label(), std::move(accesses), teams, kernel);
  }
}

}  // namespace pk
