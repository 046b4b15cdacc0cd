#pragma once

#include <cstring>

#include <polykos/backend/detail/atomics.hpp>
#include <polykos/backend/fixed_team.hpp>
#include <polykos/kernels/detail/mailboxes.hpp>
#include <polykos/kernels/detail/results.hpp>
#include <polykos/kernels/detail/steady_reducer.hpp>

// What comes before a tile: the blocks of tiles before its own, then the tiles in its block. Here
// are two ways to find that, which make the same joins.
namespace pk::detail {

inline constexpr int tiles_per_scan_block = Team::fan_in;

template <class Value>
struct TilePrefixes {
  Value* of_block = nullptr;
  Value* in_block = nullptr;

  template <class Reducer>
  POLYKOS_FUNCTION Value of(const Reducer& reducer, int tile) const {
    Value prefix = of_block[tile / tiles_per_scan_block];
    SteadyReducer<Reducer>{reducer}.join(prefix, in_block[tile]);
    return prefix;
  }
};

/// Finds all the prefixes, once all the totals are known.
template <class Reducer>
struct TilePrefixesKernel {
  using Value = typename Reducer::value_type;
  Reducer reducer;
  MailboxTable table;
  TilePrefixes<Value> prefixes;
  unsigned* arrivals;
  int blocks;
  Outlet total;

  POLYKOS_FUNCTION void operator()(const Team& team) const {
    const int first = static_cast<int>(team.rank()) * tiles_per_scan_block;
    const int end = lesser(first + tiles_per_scan_block, table.first_tile[table.devices]);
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
      team.scan_chunk(SteadyReducer<Reducer>{reducer}, own, carry);
      if (at < count) values[at] = own[0];
    }
    return carry;
  }
};

/// A value that one team posts and others wait for. Each word has 32 of its bits and a mark, so
/// that it needs no fence. The words start at zero.
template <class Value>
struct Notice {
  static constexpr int count = static_cast<int>(divide_up(sizeof(Value), sizeof(unsigned)));
  alignas(count == 2 ? 16 : 8) AtomicWord words[count];

  POLYKOS_FUNCTION void post(const Value& value) {
    unsigned pieces[count] = {};
    memcpy(pieces, &value, sizeof(Value));
    POLYKOS_UNROLL()
    for (int k = 0; k < count; ++k) atomic_store(words + k, AtomicWord{1} << 32 | pieces[k]);
  }

  /// Returns false, and leaves nonsense in `value`, if it has not been posted.
  POLYKOS_FUNCTION bool read(Value& value) const {
    unsigned pieces[count];
    unsigned marks = 1;
    AtomicWord seen[count];
    atomic_load_each(words, seen);
    POLYKOS_UNROLL()
    for (int k = 0; k < count; ++k) {
      pieces[k] = static_cast<unsigned>(seen[k]);
      marks &= static_cast<unsigned>(seen[k] >> 32);
    }
    memcpy(static_cast<void*>(&value), pieces, sizeof(Value));
    return marks != 0;
  }

  POLYKOS_FUNCTION void await(Value& value) const {
    while (!read(value)) continue;
  }
};

/// Lets each tile of one kernel find its own prefix, from the totals that earlier teams post.
/// Teams take turns as they start, and wait only for earlier turns. So whoever is waited for is
/// already running, however few teams the device holds.
template <class Value>
struct ScanBoard {
  /// Null where the kernel has no board.
  AtomicWord* turns = nullptr;
  int tiles = 0;

  static Index words_for(Index tile_count) {
    return first_notice +
           (tile_count + divide_up(tile_count, tiles_per_scan_block)) * Notice<Value>::count;
  }

  POLYKOS_FUNCTION int take_turn(const Team& team) const {
    int* turn = Team::shared<int, 1, ScanBoard>();
    if (team.lane() == 0) *turn = static_cast<int>(atomic_fetch_add(turns, 1));
    Team::barrier();
    return *turn;
  }

  /// The last tile of a block also posts the block's total, and the last of all puts the `total`.
  template <class Reducer>
  POLYKOS_FUNCTION void post(const Team& team, const Reducer& reducer, int tile, const Value& value,
                             const Outlet& total) const {
    if (team.lane() == 0) notices()[tile].post(value);
    const int block = block_of(tile);
    const int first = block * tiles_per_scan_block;
    if (tile + 1 < lesser(first + tiles_per_scan_block, tiles)) return;
    Team::barrier();
    const Value block_total = joined(team, reducer, notices() + first, tile + 1 - first);
    if (team.lane() == 0) block_notices()[block].post(block_total);
    if (tile + 1 < tiles) return;
    Team::barrier();
    const Value all = joined(team, reducer, block_notices(), block + 1);
    if (team.lane() == 0) total.put(all);
  }

  /// The blocks before a tile that `prefix_of` has no lanes for.
  template <class Reducer>
  POLYKOS_FUNCTION Value far_prefix_of(const Team& team, const Reducer& reducer, int tile) const {
    return joined(team, reducer, block_notices(), block_of(tile) & -Team::size);
  }

  /// Waits for the totals before a tile. nvcc keeps the caller's loads in registers only across a
  /// few branches, so this has one loop and no other.
  template <class Reducer>
  POLYKOS_FUNCTION Value prefix_of(const Team& team, const Reducer& reducer, int tile,
                                   Value far) const {
    const int lane = team.lane();
    const int block = block_of(tile);
    const int tile_place = tile & (Team::size - 1);
    const int block_place = block & (Team::size - 1);
    const bool wants_tile = lane < tile_place;
    const bool wants_block = lane < block_place;
    // The other lanes read the tile's own total, and drop it.
    const Notice<Value>& of_tile = notices()[wants_tile ? tile - tile_place + lane : tile];
    const Notice<Value>& of_block =
        notices()[wants_block ? tiles + block - block_place + lane : tile];
    Value in_block[1] = {reducer.identity()};
    Value of_blocks[1] = {reducer.identity()};
    for (bool has_both = false; !has_both;) {
      const bool has_tile = of_tile.read(in_block[0]);
      const bool has_block = of_block.read(of_blocks[0]);
      has_both = has_tile && has_block;
    }
    in_block[0] = wants_tile ? in_block[0] : reducer.identity();
    of_blocks[0] = wants_block ? of_blocks[0] : reducer.identity();

    const SteadyReducer<Reducer> steady{reducer};
    Value carry = reducer.identity();
    team.scan_chunk(steady, in_block, carry);
    team.scan_chunk(steady, of_blocks, far);
    Value* found = Team::shared<Value, 2, ScanBoard>();
    if (lane == block_place) found[0] = of_blocks[0];
    if (lane == tile_place) found[1] = in_block[0];
    Team::barrier();
    Value prefix = found[0];
    steady.join(prefix, found[1]);
    return prefix;
  }

 private:
  POLYKOS_FUNCTION static int block_of(int tile) {
    return static_cast<int>(static_cast<unsigned>(tile) / tiles_per_scan_block);
  }
  POLYKOS_FUNCTION Notice<Value>* notices() const {
    return reinterpret_cast<Notice<Value>*>(turns + first_notice);
  }
  POLYKOS_FUNCTION Notice<Value>* block_notices() const { return notices() + tiles; }

  template <class Reducer>
  POLYKOS_FUNCTION static Value joined(const Team& team, const Reducer& reducer,
                                       const Notice<Value>* some, int count) {
    Value carry = reducer.identity();
    POLYKOS_UNROLL(1)
    for (int start = 0; start < count; start += Team::size) {
      Value own[1] = {reducer.identity()};
      if (start + team.lane() < count) some[start + team.lane()].await(own[0]);
      team.scan_chunk(SteadyReducer<Reducer>{reducer}, own, carry);
    }
    return carry;
  }

  /// The turns have a cache line to themselves.
  static constexpr int first_notice = 16;
};

}  // namespace pk::detail
