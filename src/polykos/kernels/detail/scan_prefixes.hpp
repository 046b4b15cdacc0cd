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
struct TilePrefix {
  Value of_block;
  Value in_block;
};

template <class Value>
struct TilePrefixes {
  Value* of_block = nullptr;
  Value* in_block = nullptr;

  POLYKOS_FUNCTION TilePrefix<Value> of(int tile) const {
    return {of_block[tile / tiles_per_scan_block], in_block[tile]};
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
  AtomicWord words[count];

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
    POLYKOS_UNROLL()
    for (int k = 0; k < count; ++k) {
      const AtomicWord word = atomic_load(words + k);
      pieces[k] = static_cast<unsigned>(word);
      marks &= static_cast<unsigned>(word >> 32);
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
    return first_notice + (tile_count + divide_up(tile_count, tiles_per_scan_block)) * Notice<Value>::count;
  }

  POLYKOS_FUNCTION int take_turn(const Team& team) const {
    int* turn = Team::shared<int, 1, ScanBoard>();
    if (team.lane() == 0) *turn = static_cast<int>(atomic_fetch_add(turns, 1));
    Team::barrier();
    return *turn;
  }

  POLYKOS_FUNCTION Notice<Value>& of_tile(int tile) const {
    return reinterpret_cast<Notice<Value>*>(turns + first_notice)[tile];
  }
  POLYKOS_FUNCTION Notice<Value>& of_block(int block) const { return of_tile(tiles + block); }

  /// Needs a lane for each tile of a block. A block's last tile posts the block's total before it
  /// waits for other blocks, so that no chain of waits grows. The last of all puts the `total`.
  template <class Reducer>
  POLYKOS_FUNCTION TilePrefix<Value> prefix_of(const Team& team, const Reducer& reducer, int tile,
                                               const Outlet& total) const {
    const SteadyReducer<Reducer> steady{reducer};
    auto* prefix = Team::shared<TilePrefix<Value>, 1, ScanBoard>();
    const int lane = team.lane();
    const int block = static_cast<int>(static_cast<unsigned>(tile) / tiles_per_scan_block);
    const int place = tile - block * tiles_per_scan_block;
    const bool is_last = tile == tiles - 1;
    const bool ends_block = is_last || place == tiles_per_scan_block - 1;
    const int blocks = is_last ? block + 1 : block;

    // Asked for early, so that the two trips to memory overlap.
    Value block_total[1] = {reducer.identity()};
    bool has_block_total = lane < blocks && of_block(lane).read(block_total[0]);
    Value own[1] = {reducer.identity()};
    if (lane < (ends_block ? place + 1 : place)) of_tile(tile - place + lane).await(own[0]);
    Value carry = reducer.identity();
    team.scan_chunk(steady, own, carry);
    if (lane == place) prefix->in_block = own[0];
    if (lane == place && ends_block) of_block(block).post(carry);
    if (is_last) Team::barrier();

    carry = reducer.identity();
    POLYKOS_UNROLL(1)
    for (int start = 0; start <= block; start += Team::size) {
      if (start + lane < blocks && !has_block_total) of_block(start + lane).await(block_total[0]);
      team.scan_chunk(steady, block_total, carry);
      if (start + lane == block) prefix->of_block = block_total[0];
      block_total[0] = reducer.identity();
      has_block_total = false;
    }
    if (is_last && lane == 0) total.put(carry);
    Team::barrier();
    return *prefix;
  }

 private:
  /// The turns have a cache line to themselves.
  static constexpr int first_notice = 16;
};

}  // namespace pk::detail
