#pragma once

#include <polykos/kernels/detail/functor.hpp>
#include <polykos/kernels/detail/scan_prefixes.hpp>
#include <polykos/kernels/detail/tile_walk.hpp>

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
  /// A team cannot hold a tile of larger values, so it would read them twice anyway.
  static constexpr bool may_do_both = Team::size == tiles_per_scan_block && sizeof(Value) <= 8;
  /// The chunks that a team has in flight, which make the usual tile.
  static constexpr int held_chunks = may_do_both ? 2 : 1;
  /// As many as have the registers for that.
  static constexpr int teams_per_sm = sizeof(Value) <= 4 ? 5 : sizeof(Value) <= 32 ? 4 : 1;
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
  /// Otherwise it takes fewer items at once, so that its loops fit in the instruction cache.
  bool is_light = !ComputeBound<Functor>;

  POLYKOS_FUNCTION bool does_both() const { return may_do_both && pass == ScanPass::both; }

  POLYKOS_FUNCTION void operator()(const Team& team) const {
    const int turn = does_both() ? board.take_turn(team) : static_cast<int>(team.rank());
    if (pass != ScanPass::items && turn < tiles) {
      const Value value = total_of(team, first_tile + turn);
      if (does_both()) {
        board.post(team, reducer, turn, value, total);
      } else if (team.lane() == 0) {
        totals[turn] = value;
      }
    }
    if (pass == ScanPass::totals || turn < lag) return;
    // Alone, it goes backwards, because the tiles that were added up last are still in the cache.
    const int tile = does_both() ? turn - lag : first_tile + tiles - 1 - turn;
    scan_tile(team, tile);
  }

  POLYKOS_FUNCTION Value total_of(const Team& team, Index tile) const {
    Value value = reducer.identity();
    const Interval items = walk.items_of(tile);
    if constexpr (HoldsFunctor<Reducer>) {
      // Kokkos lets a scan's join depend on the order of its operands.
      for (Index start = items.begin; start < items.end; start += Team::size) {
        Value own[1] = {reducer.identity()};
        if (start + team.lane() < items.end) functor(start + team.lane(), own[0], false);
        team.scan_chunk(reducer, own, value);
      }
      return value;
    } else {
      Index i = items.begin + team.lane();
      if (is_light) add_batches<held_chunks * 8>(i, items.end, value);
      add_batches<4>(i, items.end, value);
      add_batches<1>(i, items.end, value);
      return team.reduce(reducer, value);
    }
  }

  /// The loads of a batch overlap.
  template <int Batch>
  POLYKOS_FUNCTION void add_batches(Index& i, Index end, Value& value) const {
    POLYKOS_UNROLL(1)
    while (i + (Batch - 1) * Team::size < end) {
      write_out<Batch>([&] {
        functor(i, value, false);
        i += Team::size;
      });
    }
  }

  POLYKOS_FUNCTION void scan_tile(const Team& team, int tile) const {
    const Interval items = walk.items_of(tile);
    // The lane's first item in a chunk.
    Index first = items.begin + team.position_in_chunk<per_lane>(0);
    auto left = static_cast<int>(items.size());
    bool must_wait = does_both();
    Value carry = must_wait ? board.far_prefix_of(team, reducer, tile) : prefixes.of(reducer, tile);
    if constexpr (held_chunks > 1) {
      // The items are loaded before the wait for the prefix, while they are still in the cache.
      // What the functor's last call needs of them stays in registers.
      POLYKOS_UNROLL(1)
      for (; is_light && left >= held_chunks * chunk; left -= held_chunks * chunk) {
        load_chunks<held_chunks>(team, first);
        if (must_wait) carry = board.prefix_of(team, reducer, tile, carry);
        must_wait = false;
        finish_chunks<held_chunks>(team, first, carry);
        first += held_chunks * chunk;
      }
    }
    if (must_wait) carry = board.prefix_of(team, reducer, tile, carry);
    if constexpr (per_lane > 1) {
      POLYKOS_UNROLL(1)
      for (; left >= chunk; left -= chunk) {
        load_chunks<1>(team, first);
        finish_chunks<1>(team, first, carry);
        first += chunk;
      }
    }
    Index i = first - team.position_in_chunk<per_lane>(0) + team.lane();
    POLYKOS_UNROLL(1)
    for (; left > 0; left -= Team::size, i += Team::size) {
      Value own[1] = {reducer.identity()};
      if (team.lane() < left) functor(i, own[0], false);
      team.scan_chunk(reducer, own, carry);
      if (team.lane() < left) functor(i, own[0], true);
    }
  }

  POLYKOS_FUNCTION static Value* slots_of(int which) {
    constexpr int each = Team::slot_count<per_lane>;
    return Team::shared<Value, held_chunks * each, ScanPass>() + which * each;
  }

  template <int Chunks>
  POLYKOS_FUNCTION void load_chunks(const Team& team, Index first) const {
    POLYKOS_UNROLL()
    for (int k = 0; k < Chunks * per_lane; ++k) {
      Value value = reducer.identity();
      functor(first + offset_of(k), value, false);
      slots_of(k / per_lane)[team.slot_of<per_lane>(k % per_lane)] = value;
    }
  }

  template <int Chunks>
  POLYKOS_FUNCTION void finish_chunks(const Team& team, Index first, Value& carry) const {
    POLYKOS_UNROLL()
    for (int k = 0; k < Chunks * per_lane; ++k) {
      if (k % per_lane == 0) team.scan_slots<per_lane>(reducer, slots_of(k / per_lane), carry);
      Value value = slots_of(k / per_lane)[team.slot_of<per_lane>(k % per_lane)];
      functor(first + offset_of(k), value, true);
    }
  }

  /// From a lane's first item to its kth.
  POLYKOS_FUNCTION static constexpr int offset_of(int k) {
    return k / per_lane * chunk + k % per_lane * Team::warp_size;
  }
};
POLYKOS_END_ANY_INDEX_TYPE

}  // namespace pk::detail
