#pragma once

#include <string>
#include <utility>
#include <vector>

#include <polykos/kernels/parallel_reduce.hpp>

// Three kernels on each device: the totals of its tiles, the prefixes of all tiles, and the scan
// within each tile. None waits for another while it runs.
namespace pk {
namespace detail {

POLYKOS_BEGIN_ANY_INDEX_TYPE
template <class Functor, class Reducer>
struct TileTotalsKernel {
  using Value = typename Reducer::value_type;
  Functor functor;
  Reducer reducer;
  TileWalk<1> walk;
  Index first_tile;
  Value* totals;

  POLYKOS_FUNCTION void operator()(const Team& team) const {
    Value value = reducer.identity();
    const bool is_final = false;
    if constexpr (HoldsFunctor<Reducer>) {
      // Kokkos lets a scan's join depend on the order of its operands.
      const Interval items = walk.items_of(first_tile + team.rank());
      for (Index start = items.begin; start < items.end; start += Team::size) {
        Value own[1] = {reducer.identity()};
        if (start + team.lane() < items.end) functor(start + team.lane(), own[0], is_final);
        team.scan_chunk(reducer, own, value);
      }
    } else {
      walk.run<8>(team, first_tile + team.rank(), functor, value, is_final);
      value = team.reduce(reducer, value);
    }
    if (team.lane() == 0) totals[team.rank()] = value;
  }
};
POLYKOS_END_ANY_INDEX_TYPE

/// What comes before a tile: the blocks of tiles before its own, then the tiles in its block.
template <class Value>
struct TilePrefixes {
  static constexpr int block_size = Team::fan_in;
  Value* of_block;
  Value* in_block;
};

template <class Reducer>
struct TilePrefixesKernel {
  using Value = typename Reducer::value_type;
  static constexpr int block_size = TilePrefixes<Value>::block_size;
  Reducer reducer;
  MailboxTable table;
  TilePrefixes<Value> prefixes;
  unsigned* arrivals;
  int blocks;
  Outlet total;

  POLYKOS_FUNCTION void operator()(const Team& team) const {
    const int first = static_cast<int>(team.rank()) * block_size;
    const int end = lesser(first + block_size, table.first_tile[table.devices]);
    for (int tile = first + team.lane(); tile < end; tile += Team::size) {
      prefixes.in_block[tile] = table.of_tile<Value>(tile);
    }
    const Value block_total = scan_in_place(team, prefixes.in_block + first, end - first);
    if (team.lane() == 0) prefixes.of_block[team.rank()] = block_total;
    if (!team.arrives_last(arrivals, blocks)) return;
    const Value all = scan_in_place(team, prefixes.of_block, blocks);
    if (team.lane() == 0) total.put(all);
  }

  POLYKOS_FUNCTION Value scan_in_place(const Team& team, Value* values, int count) const {
    Value carry = reducer.identity();
    for (int start = 0; start < count; start += Team::size) {
      const int at = start + team.lane();
      Value own[1] = {at < count ? values[at] : reducer.identity()};
      team.scan_chunk(reducer, own, carry);
      if (at < count) values[at] = own[0];
    }
    return carry;
  }
};

POLYKOS_BEGIN_ANY_INDEX_TYPE
template <class Functor, class Reducer>
struct ScanKernel {
  using Value = typename Reducer::value_type;
  static constexpr int per_lane = sizeof(Value) <= 8 ? 8 : sizeof(Value) <= 32 ? 2 : 1;
  static constexpr int chunk = Team::size * per_lane;
  Functor functor;
  Reducer reducer;
  TileWalk<1> walk;
  Index last_tile;
  TilePrefixes<Value> prefixes;

  // Backwards, because the tiles that the first kernel read last are still in the cache.
  POLYKOS_FUNCTION void operator()(const Team& team) const {
    const Index tile = last_tile - team.rank();
    Value carry = prefixes.of_block[tile / prefixes.block_size];
    reducer.join(carry, prefixes.in_block[tile]);
    const Interval items = walk.items_of(tile);
    Index start = items.begin;
    for (; start + chunk <= items.end; start += chunk) {
      scan_chunk<per_lane, false>(team, start, items.end, carry);
    }
    for (; start < items.end; start += Team::size)
      scan_chunk<1, true>(team, start, items.end, carry);
  }

  template <int Items, bool MayEnd>
  POLYKOS_FUNCTION void scan_chunk(const Team& team, Index start, Index end, Value& carry) const {
    Value values[Items];
    POLYKOS_UNROLL(Items)
    for (int item = 0; item < Items; ++item) {
      const Index i = start + team.position_in_chunk<Items>(item);
      values[item] = reducer.identity();
      if (!MayEnd || i < end) functor(i, values[item], false);
    }
    team.scan_chunk(reducer, values, carry);
    POLYKOS_UNROLL(Items)
    for (int item = 0; item < Items; ++item) {
      const Index i = start + team.position_in_chunk<Items>(item);
      if (!MayEnd || i < end) functor(i, values[item], true);
    }
  }
};
POLYKOS_END_ANY_INDEX_TYPE

template <class Functor, class Reducer>
Scalar<typename Reducer::value_type> scan(const std::string& label, const Range<1>& range,
                                          const Functor& functor, const Reducer& reducer,
                                          const Placement& placement = {}) {
  using Value = typename Reducer::value_type;
  const Launch launch(range.group(), label, Launch::Kind::split, Internals::state(range),
                      AnyFunctor(functor), 1, placement);
  GroupState& group = launch.group();
  // Measured: tiles of two chunks stream faster than longer or shorter ones.
  const Tiling tiling = launch.tiling().refined(4096);
  const TileWalk<1> walk(tiling, launch.box());
  const Mailboxes mailboxes(group, launch.partition(), tiling, 0, sizeof(Value));
  Scalar<Value> total = unset_scalar<Value>(range.group(), label);
  const Results results({&state_of(total)});

  for (const DeviceId device : group.ids()) {
    for (const Segment& segment : launch.tiled_segments(device, tiling.rows_per_block)) {
      std::vector<Access> accesses = launch.accesses(segment);
      const Interval tiles = tiling.tiles_of(segment.rows);
      Value* totals = access<Value>(mailboxes.of(device), Usage::write, accesses) +
                      (tiles.begin - mailboxes.tiles_of(device).begin);
      const TileTotalsKernel<Functor, Reducer> kernel{
          launch.bind(functor, segment), launch.bind_reducer(reducer, device, accesses), walk,
          tiles.begin, totals};
      emit_teams(group, segment.queue, label + " (totals)", std::move(accesses), tiles.size(),
                 kernel);
    }
  }
  mailboxes.share(label);
  const Index blocks = greater<Index>(divide_up(tiling.count(), Team::fan_in), 1);
  for (const DeviceId device : group.ids()) {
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
    const Interval tiles = mailboxes.tiles_of(device);
    const ScanKernel<Functor, Reducer> last{launch.bind(functor, all),
                                            launch.bind_reducer(reducer, device, accesses), walk,
                                            tiles.end - 1, prefixes_for(accesses)};
    emit_teams(group, all.queue, label, std::move(accesses), tiles.size(), last);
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
