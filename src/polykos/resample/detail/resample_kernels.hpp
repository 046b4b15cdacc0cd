#pragma once

#include <cmath>
#include <cstdint>

#include <polykos/backend/fixed_team.hpp>
#include <polykos/exchange/detail/owners.hpp>
#include <polykos/resample/detail/outboxes.hpp>
#include <polykos/resample/detail/weight_sums.hpp>

// Each ancestor works out the run of positions that its copies take, so nothing is searched for.
// It writes the part of the run that is on its own device. For the rest it leaves itself in the
// owner's inbox, once for each tile that the run touches, and the owner makes the copies.
namespace pk::detail {

/// Turns cumulative weights into positions.
class Comb {
 public:
  POLYKOS_FUNCTION Comb(const WeightScale* table, const double* offset, Index count)
      : before_(reinterpret_cast<const double*>(table + 1)),
        scale_(load_read_only(table)),
        offset_(std::fmin(std::fmax(load_read_only(offset), 0.0), 1 - 0x1p-53)),
        count_(count) {}

  POLYKOS_FUNCTION bool has_weight() const { return scale_.total > 0; }
  POLYKOS_FUNCTION double before(Index tile) const { return load_read_only(before_ + tile); }

  POLYKOS_FUNCTION double weight_of(double log_weight) const {
    return std::ceil(bounded_exp(log_weight - scale_.log_reference) * scale_.units);
  }

  /// How many positions the items with this much weight in all take.
  POLYKOS_FUNCTION Index positions(double weight) const {
    return weight >= scale_.total ? count_ : lesser(unbounded_positions(weight), count_);
  }
  POLYKOS_FUNCTION Index unbounded_positions(double weight) const {
    return static_cast<Index>(std::ceil(std::fma(weight, scale_.items_per_unit, -offset_)));
  }

 private:
  const double* before_;
  WeightScale scale_;
  double offset_;
  Index count_;
};

/// What the two kernels know about their device.
template <class T>
struct ResamplingShard {
  const WeightScale* table;
  const double* offset;
  Index count;
  Tiling tiling;
  Interval rows;
  Interval tiles;
  /// Starts at `rows.begin`, like all the pointers into shards here.
  T* to;
};

struct NoOtherDevices {
  POLYKOS_FUNCTION Interval own_part(Interval run, Interval /*rows*/) const { return run; }

  template <class T>
  POLYKOS_FUNCTION void send(const T& /*value*/, Interval /*run*/,
                             const ResamplingShard<T>& /*shard*/) const {}
};

template <class T>
struct OtherDevices {
  Owners owners;
  Outbox outbox{};
  /// Of the devices near this one. What is for the others goes in the outbox.
  std::uint8_t* marks[max_near_devices] = {};
  T* values[max_near_devices] = {};

  POLYKOS_FUNCTION Interval own_part(Interval run, Interval rows) const {
    return run.intersection(rows);
  }

  POLYKOS_FUNCTION void send(const T& value, Interval run, const ResamplingShard<T>& shard) const {
    if (shard.rows.contains(run)) return;
    for (Index at = run.begin; at < run.end;) {
      if (at >= shard.rows.begin && at < shard.rows.end) {
        at = shard.rows.end;
        continue;
      }
      if (owners.have(at)) {
        const int owner = owners.of(at);
        values[owner][at - owners.first_row[owner]] = value;
        marks[owner][at - owners.first_row[owner]] = 1;
      } else {
        const AtomicWord slot = atomic_fetch_add(outbox.count, 1);
        outbox.positions[slot] = at;
        reinterpret_cast<T*>(outbox.values)[slot] = value;
      }
      at = shard.tiling.items_of(shard.tiling.tile_of(at)).end;
    }
  }
};

template <class T, class Others>
struct SpreadKernel {
  static constexpr int teams_per_sm = sizeof(T) <= 16 ? 4 : 0;
  static constexpr int per_lane = sizeof(T) <= 16 ? 4 : 1;
  ResamplingShard<T> shard;
  const T* from;
  const double* log_weights;
  Others others;

  // Backwards, because the tiles that `weigh` wrote last are still in the cache.
  POLYKOS_FUNCTION void operator()(const Team& team) const {
    const Index tile = shard.tiles.end - 1 - team.rank();
    const Interval rows = shard.tiling.items_of(tile);
    const Comb comb(shard.table, shard.offset, shard.count);
    double carry = comb.before(tile);
    const double end_weight = comb.before(tile + 1);
    Index start = rows.begin - shard.rows.begin;
    const Index end = rows.end - shard.rows.begin;
    for (; start + per_lane * Team::size <= end; start += per_lane * Team::size) {
      spread<per_lane, false>(team, comb, {start, end}, end_weight, carry);
    }
    for (; start < end; start += Team::size) {
      spread<1, true>(team, comb, {start, end}, end_weight, carry);
    }
    // Tested last, so that the loads above need not wait for the table. They then wrote nothing.
    if (comb.has_weight()) return;
    for (Index i = rows.begin + team.lane(); i < rows.end; i += Team::size) {
      shard.to[i - shard.rows.begin] = from[i - shard.rows.begin];
    }
  }

  template <int Items, bool MayEnd>
  POLYKOS_FUNCTION void spread(const Team& team, const Comb& comb, Interval chunk,
                               double end_weight, double& carry) const {
    T values[Items];
    double weights[Items];
    double before[Items];
    POLYKOS_UNROLL(Items)
    for (int item = 0; item < Items; ++item) {
      const Index i = chunk.begin + team.position_in_chunk<Items>(item);
      const bool exists = !MayEnd || i < chunk.end;
      values[item] = load_read_only(from + (exists ? i : chunk.begin));
      weights[item] = exists ? load_read_only(log_weights + i) : no_weight;
    }
    POLYKOS_UNROLL(Items)
    for (int item = 0; item < Items; ++item) {
      before[item] = weights[item] = comb.weight_of(weights[item]);
    }
    team.scan_chunk(Sum<double>{}, before, carry);
    const Index last = comb.positions(end_weight);
    const auto position = [&](double weight) {
      return weight >= end_weight ? last : lesser(comb.unbounded_positions(weight), last);
    };
    POLYKOS_UNROLL(Items)
    for (int item = 0; item < Items; ++item) {
      const Interval run{position(before[item]), position(before[item] + weights[item])};
      others.send(values[item], run, shard);
      write_copies(team, values[item], others.own_part(run, shard.rows));
    }
  }

  POLYKOS_FUNCTION void write_copies(const Team& team, const T& value, Interval run) const {
    constexpr int longest_alone = 8;
    T* first = shard.to + (run.begin - shard.rows.begin);
    const Index copies = run.end - run.begin;
    const int alone = copies > longest_alone ? 0 : static_cast<int>(greater<Index>(copies, 0));
    if (alone > 0) first[0] = value;
    if (alone > 1) first[1] = value;
    POLYKOS_UNROLL(1)
    for (int copy = 2; copy < alone; ++copy) first[copy] = value;
    Team::for_each_chosen_lane(copies > longest_alone, [&](int lane) {
      const T shared = Team::from_lane(value, lane);
      T* const start = Team::from_lane(first, lane);
      const Index count = Team::from_lane(copies, lane);
      for (Index copy = team.lane_in_warp(); copy < count; copy += Team::warp_size) {
        start[copy] = shared;
      }
    });
  }
};

/// Copies each ancestor that came from another device up to the next one.
template <class T>
struct ExpandKernel {
  static constexpr int teams_per_sm = 0;
  ResamplingShard<T> shard;
  std::uint8_t* marks;
  const T* values;

  POLYKOS_FUNCTION void operator()(const Team& team) const {
    const Comb comb(shard.table, shard.offset, shard.count);
    const Interval rows = shard.tiling.items_of(shard.tiles.begin + team.rank());
    const Interval native{comb.positions(comb.before(shard.tiles.begin)),
                          comb.positions(comb.before(shard.tiles.end))};
    if (!comb.has_weight() || native.contains(rows)) return;
    Index last_mark = -1;
    for (Index start = rows.begin; start < rows.end; start += Team::size) {
      const Index row = start + team.lane();
      const Index at = row - shard.rows.begin;
      const bool is_foreign = row < rows.end && (row < native.begin || row >= native.end);
      const bool is_marked = is_foreign && marks[at] != 0;
      Index earlier_mark[1] = {is_marked ? at : -1};
      team.scan_chunk(Max<Index>{}, earlier_mark, last_mark);
      if (is_marked) marks[at] = 0;
      if (is_foreign && !(is_marked && values == shard.to)) {
        shard.to[at] = values[is_marked ? at : earlier_mark[0]];
      }
    }
  }
};

}  // namespace pk::detail
