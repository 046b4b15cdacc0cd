#pragma once

#include <string>
#include <utility>
#include <vector>

#include <polykos/backend/kokkos/detail/wide_launch.hpp>
#include <polykos/kernels/detail/scan_kernel.hpp>
#include <polykos/kernels/detail/scan_lag.hpp>
#include <polykos/kernels/parallel_reduce.hpp>

namespace pk {
namespace detail {

template <class Kernel>
void emit_scan(GroupState& group, QueueId queue, const std::string& label,
               std::vector<Access> accesses, const Kernel& kernel) {
  const int* stop_flag = group.watch_stop_flag(queue.device, accesses);
  group.emit(
      {queue, label, std::move(accesses), Work([label, kernel, stop_flag](const Space& space) {
         Kernel launched = kernel;
         launched.is_light = kernel.is_light && fits_its_registers<Kernel>();
         launch_bounded_teams(space, label, kernel.tiles + kernel.lag, launched, stop_flag);
       })});
}

/// One kernel, on a group of one device.
template <class Functor, class Reducer>
void scan_in_one_pass(Launch& launch, const Tiling& tiling, const Functor& functor,
                      const Reducer& reducer, const Results& results) {
  using Board = ScanBoard<typename Reducer::value_type>;
  GroupState& group = launch.group();
  const DeviceId device{0};
  const auto tiles = static_cast<int>(tiling.count());
  const Region board =
      group.scratch().workspace(device, Board::words_for(tiles) * Index{sizeof(AtomicWord)});
  group.emit(zero_operation({device}, board));

  const Segment all{{device}, launch.partition().rows_of(device)};
  std::vector<Access> accesses = launch.accesses(all);
  ScanKernel<Functor, Reducer> kernel{launch.bind(functor, all),
                                      launch.bind_reducer(reducer, device, accesses),
                                      {tiling, launch.box()},
                                      ScanPass::both,
                                      0,
                                      tiles};
  kernel.board = {access<AtomicWord>(board, Usage::write, accesses), tiles};
  kernel.lag = scan_lag(launch, tiling);
  results.open(device, &kernel.total, accesses);
  emit_scan(group, all.queue, launch.label(), std::move(accesses), kernel);
}

/// Three kernels on each device: the totals of its tiles, the prefixes of all tiles, and the scan
/// within each tile. None waits for another while it runs.
template <class Functor, class Reducer>
void scan_in_two_passes(const Launch& launch, const Tiling& tiling, const Functor& functor,
                        const Reducer& reducer, const Results& results) {
  using Value = typename Reducer::value_type;
  GroupState& group = launch.group();
  const std::string& label = launch.label();
  const Mailboxes mailboxes(group, launch.partition(), tiling, 0, sizeof(Value));
  const auto kernel_for = [&](ScanPass pass, const Segment& segment,
                              std::vector<Access>& accesses) {
    const Interval tiles = tiling.tiles_of(segment.rows);
    return ScanKernel<Functor, Reducer>{
        launch.bind(functor, segment), launch.bind_reducer(reducer, segment.queue.device, accesses),
        {tiling, launch.box()},        pass,
        static_cast<int>(tiles.begin), static_cast<int>(tiles.size())};
  };

  for (const DeviceId device : group.local_ids()) {
    for (const Segment& segment : launch.tiled_segments(device, tiling.rows_per_block)) {
      std::vector<Access> accesses = launch.accesses(segment);
      auto kernel = kernel_for(ScanPass::totals, segment, accesses);
      kernel.totals = access<Value>(mailboxes.of(device), Usage::write, accesses) +
                      (kernel.first_tile - mailboxes.tiles_of(device).begin);
      emit_scan(group, segment.queue, label + " (totals)", std::move(accesses), kernel);
    }
  }
  mailboxes.share_tiles(label);
  const Index blocks = greater<Index>(divide_up(tiling.count(), tiles_per_scan_block), 1);
  for (const DeviceId device : group.local_ids()) {
    const auto prefixes_for = [&](std::vector<Access>& accesses) {
      Value* room = group.scratch().partials<Value>(device, blocks + tiling.count(), accesses);
      return TilePrefixes<Value>{room, room + blocks};
    };
    std::vector<Access> accesses = mailboxes.reads();
    Outlet outlet;
    results.open(device, &outlet, accesses);
    const TilePrefixesKernel<Reducer> kernel{launch.bind_reducer(reducer, device, accesses),
                                             mailboxes.table(),
                                             prefixes_for(accesses),
                                             group.scratch().arrivals(device, 1, accesses),
                                             static_cast<int>(blocks),
                                             outlet};
    emit_teams(group, {device}, label + " (prefixes)", std::move(accesses), blocks, kernel);

    const Segment all{{device}, launch.partition().rows_of(device)};
    if (all.rows.empty()) continue;
    accesses = launch.accesses(all);
    auto last = kernel_for(ScanPass::items, all, accesses);
    last.prefixes = prefixes_for(accesses);
    emit_scan(group, all.queue, label, std::move(accesses), last);
  }
}

template <class Functor, class Reducer>
Scalar<typename Reducer::value_type> scan(const std::string& label, const Range<1>& range,
                                          const Functor& functor, const Reducer& reducer,
                                          const Placement& placement = {}) {
  using Value = typename Reducer::value_type;
  Launch launch(range.group(), label, Launch::Kind::scan, Internals::state(range),
                AnyFunctor(functor), 1, placement);
  const Tiling tiling = launch.tiling().refined(usual_scan_tile);
  Scalar<Value> total = unset_scalar<Value>(range.group(), label);
  const Results results({&state_of(total)});
  if (ScanKernel<Functor, Reducer>::may_do_both && launch.group().size() == 1 &&
      tiling.count() > 0) {
    scan_in_one_pass(launch, tiling, functor, reducer, results);
  } else {
    const auto key = [&] {
      return is_known_by_type<Reducer> ? results.added_to(key_of<ScanKernel<Functor, Reducer>>())
                                       : CallKey{};
    };
    launch.run(key, [&] { scan_in_two_passes(launch, tiling, functor, reducer, results); });
  }
  results.close(false);
  return total;
}

}  // namespace detail

/// A prefix scan with Kokkos's functor: `functor(i, partial, is_final)` joins item i into
/// `partial`, and may store results only when `is_final`. Returns the total. The order of joins
/// depends on the global size alone. With Sum, the functor's own `init` and `join` take part.
template <class Functor, detail::IsReducer Reducer>
Scalar<typename Reducer::value_type> parallel_scan(const std::string& label, const Range<1>& range,
                                                   const Functor& functor, const Reducer& reducer) {
  if constexpr (detail::is_scan_functor<Functor, typename Reducer::value_type>()) {
    return detail::scan(label, range, functor, detail::reducer_for(functor, reducer));
  } else {
    return detail::unset_scalar<typename Reducer::value_type>(range.group(), label);
  }
}

/// The same, for a functor that has a `value_type`.
template <detail::NamesValueType Functor>
auto parallel_scan(const std::string& label, const Range<1>& range, const Functor& functor) {
  return parallel_scan(label, range, functor, detail::DefaultReducer<Functor>{});
}

}  // namespace pk
