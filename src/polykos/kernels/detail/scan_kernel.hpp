#pragma once

#include <polykos/kernels/detail/scan_prefixes.hpp>
#include <polykos/kernels/detail/tile_walk.hpp>

#ifndef OCC
#define OCC 5
#define BATCH 8
#endif
namespace pk::detail {

enum class ScanPass { totals, items, both };

POLYKOS_BEGIN_ANY_INDEX_TYPE
/// Adds up tiles, scans the items within tiles, or does both. It is one kernel, so that an item
/// meets the same compiled copies of the functor on one device as on several.
template <class Functor, class Reducer>
struct ScanKernel {
  using Value = typename Reducer::value_type;
  static constexpr int per_lane = sizeof(Value) <= 8 ? 8 : sizeof(Value) <= 32 ? 2 : 1;
  static constexpr int chunk = Team::size * per_lane;
  static constexpr int teams_per_sm = OCC;
  /// Larger values would fill the registers of the lanes that wait for them.
  static constexpr bool may_do_both = Team::size == tiles_per_scan_block && sizeof(Value) <= 64;
  Functor functor;
  Reducer reducer;
  TileWalk<1> walk;
  ScanPass pass;
  int first_tile;
  int tiles;
  /// For the totals alone.
  Value* totals = nullptr;
  /// For the items alone.
  TilePrefixes<Value> prefixes{};
  /// For both: a team adds up one tile, and scans the one that is `lag` before it.
  ScanBoard<Value> board{};
  int lag = 0;
  Outlet total{};

  POLYKOS_FUNCTION void operator()(const Team& team) const {
    const bool does_both = may_do_both && pass == ScanPass::both;
    const int turn = does_both ? board.take_turn(team) : static_cast<int>(team.rank());
    if (pass != ScanPass::items && turn < tiles) {
      const Value value = total_of(team, first_tile + turn);
      if (team.lane() == 0 && does_both) board.of_tile(turn).post(value);
      if (team.lane() == 0 && !does_both) totals[turn] = value;
    }
    if (pass == ScanPass::totals || turn < lag) return;
    // Alone, it goes backwards, because the tiles that were added up last are still in the cache.
    const int tile = does_both ? turn - lag : first_tile + tiles - 1 - turn;
    TilePrefix<Value> prefix = does_both ? board.prefix_of(team, reducer, tile, total) : prefixes.of(tile);
    reducer.join(prefix.of_block, prefix.in_block);
    scan_tile(team, walk.items_of(tile), prefix.of_block);
  }

  POLYKOS_FUNCTION Value total_of(const Team& team, Index tile) const {
    Value value = reducer.identity();
    const bool is_final = false;
    if constexpr (HoldsFunctor<Reducer>) {
      // Kokkos lets a scan's join depend on the order of its operands.
      const Interval items = walk.items_of(tile);
      for (Index start = items.begin; start < items.end; start += Team::size) {
        Value own[1] = {reducer.identity()};
        if (start + team.lane() < items.end) functor(start + team.lane(), own[0], is_final);
        team.scan_chunk(reducer, own, value);
      }
      return value;
    } else {
      walk.run<BATCH>(team, tile, functor, value, is_final);
      return team.reduce(reducer, value);
    }
  }

  POLYKOS_FUNCTION void scan_tile(const Team& team, Interval items, Value carry) const {
    Index start = items.begin;
    POLYKOS_UNROLL(1)
    for (; start + chunk <= items.end; start += chunk) {
      scan_chunk<per_lane, false>(team, start, items.end, carry);
    }
    POLYKOS_UNROLL(1)
    for (; start < items.end; start += Team::size) {
      scan_chunk<1, true>(team, start, items.end, carry);
    }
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

}  // namespace pk::detail
