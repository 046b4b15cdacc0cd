#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <polykos/array/replicated.hpp>
#include <polykos/backend/detail/atomics.hpp>
#include <polykos/kernels/detail/array_result.hpp>
#include <polykos/kernels/detail/emit.hpp>
#include <polykos/kernels/detail/reduction_tree.hpp>
#include <polykos/kernels/detail/signature.hpp>
#include <polykos/kernels/detail/tile_walk.hpp>
#include <polykos/kernels/reducers.hpp>

// Reductions to an array. Each element has a tree over the tiles, like a scalar's.
namespace pk {
namespace detail {

/// Leaves element j of the device's tile t at `values[j * own.size() + t]`.
template <int Rank, class Functor, class Reducer>
struct ArrayTilesKernel {
  using T = typename Reducer::value_type;
  Functor functor;
  Reducer reducer;
  TileWalk<Rank> walk;
  Index length;
  /// How many lanes keep running values. It depends on the length alone.
  int lanes;
  /// Zero where the running values are in `spill`, one set for each tile.
  int shared_bytes;
  T* spill;
  T* values;
  Interval own;
  Index first_tile;

  /// Odd, so that neighbouring lanes use different banks.
  POLYKOS_FUNCTION static Index stride_for(Index length) { return length | 1; }

  POLYKOS_FUNCTION void operator()(const Team& team) const {
    const Index tile = first_tile + team.rank();
    const Index stride = stride_for(length);
    T* running = shared_bytes > 0 ? reinterpret_cast<T*>(team_memory())
                                  : spill + (tile - own.begin) * stride;
    for (Index k = team.lane(); k < lanes * stride; k += Team::size)
      running[k] = reducer.identity();
    Team::barrier();
    T* mine = running + team.lane() * stride;
    for (int lane = team.lane(); team.lane() < lanes && lane < Team::size; lane += lanes) {
      walk.template run<1>(Team(team.rank(), lane), tile, functor, mine);
    }
    Team::barrier();
    for (Index j = team.lane(); j < length; j += Team::size) {
      T value = running[j];
      for (int lane = 1; lane < lanes; ++lane) reducer.join(value, running[lane * stride + j]);
      values[j * own.size() + tile - own.begin] = value;
    }
  }
};

/// Team j joins element j of the device's tiles into the roots of their subtrees, in place.
template <class Reducer>
struct ArraySubtreesKernel {
  using T = typename Reducer::value_type;
  Reducer reducer;
  T* values;
  int begin;
  int end;
  int count;
  T* mailbox;

  POLYKOS_FUNCTION void operator()(const Team& team) const {
    for (int tile = begin; tile < end;) {
      const Subtree root = Subtree::around(tile, begin, end, count);
      T* level = values + team.rank() * (end - begin) + (tile - begin);
      for (int left = lesser(root.end(), end) - tile; left > 1;) {
        int parents = 0;
        for (int first = 0; first < left; first += Team::fan_in, ++parents) {
          const T value = team.combine(reducer, level + first, lesser(left - first, +Team::fan_in));
          if (team.lane() == 0) level[parents] = value;
        }
        Team::barrier();
        left = parents;
      }
      if (team.lane() == 0) mailbox[team.rank() * Subtree::slot_count + root.slot()] = level[0];
      tile = root.end();
    }
  }
};

template <class Reducer>
struct ArrayJoinKernel {
  using T = typename Reducer::value_type;
  Reducer reducer;
  MailboxTable table;
  T* roots;
  T* result;

  POLYKOS_FUNCTION void operator()(const Team& team) const {
    const Index first_slot = team.rank() * Subtree::slot_count;
    const T value =
        join_subtrees(team, reducer, table, roots + first_slot * table.devices, first_slot);
    if (team.lane() == 0) result[team.rank()] = value;
  }
};

template <int Rank, class Functor, class Reducer>
void reduce_to_array(const std::string& label, const Range<Rank>& range, const Functor& functor,
                     ReplicatedState& result, const Reducer& reducer) {
  using T = typename Reducer::value_type;
  using TilesKernel = ArrayTilesKernel<Rank, Functor, Reducer>;
  const Box& box = Internals::state(range);
  const Launch launch(range.group(), label, Launch::Kind::split, box, AnyFunctor(functor));
  claim_array_result(launch, result);
  GroupState& group = launch.group();
  const Index length = result.count();
  const Index lane_bytes = TilesKernel::stride_for(length) * Index{sizeof(T)};
  const Index fitting = Team::size > 1 ? most_team_memory / lane_bytes : 0;
  const auto lanes = static_cast<int>(
      std::bit_floor<std::uint64_t>(lesser<Index>(greater<Index>(fitting, 1), Team::size)));
  const Tiling tiling = Tiling::of(launch.tiled_partition().rows(), box.row_size());
  const Index slots = length * Subtree::slot_count;
  const Mailboxes mailboxes(group, launch.partition(), tiling, slots * Index{sizeof(T)}, 0);

  for (const DeviceId device : group.ids()) {
    const Interval own = mailboxes.tiles_of(device);
    if (own.empty()) continue;
    const Region values = group.scratch().workspace(device, own.size() * lane_bytes);
    for (const Segment& segment : launch.tiled_segments(device, tiling.rows_per_tile)) {
      std::vector<Access> accesses = launch.accesses(segment);
      const Interval tiles = tiling.tiles_of(segment.rows);
      const Index spilled = fitting > 0 ? 0 : own.size() * TilesKernel::stride_for(length);
      const TilesKernel kernel{launch.bind(functor, segment),
                               reducer,
                               {tiling, box},
                               length,
                               lanes,
                               fitting > 0 ? static_cast<int>(lanes * lane_bytes) : 0,
                               group.scratch().partials<T>(device, spilled, accesses),
                               access<T>(values, Usage::write, accesses),
                               own,
                               tiles.begin};
      emit_teams(group, segment.queue, label, std::move(accesses), tiles.size(), kernel);
    }
    std::vector<Access> accesses;
    const ArraySubtreesKernel<Reducer> kernel{
        reducer,
        access<T>(values, Usage::write, accesses),
        static_cast<int>(own.begin),
        static_cast<int>(own.end),
        static_cast<int>(tiling.count()),
        access<T>(mailboxes.of(device), Usage::write, accesses)};
    emit_teams(group, {device}, label + " (tiles)", std::move(accesses), length, kernel);
  }
  mailboxes.share(label);
  for (const DeviceId device : group.ids()) {
    std::vector<Access> accesses = mailboxes.reads();
    const ArrayJoinKernel<Reducer> kernel{
        reducer, mailboxes.table(),
        group.scratch().partials<T>(device, slots * group.size(), accesses),
        access<T>(result.region(device), Usage::write, accesses)};
    emit_teams(group, {device}, label + " (join)", std::move(accesses), length, kernel);
  }
  result.mark_written();
}

}  // namespace detail

/// Kokkos's array reduction: queues `functor(indices..., T values[])` over the range, with as many
/// values as `result` has elements, and joins each by `reducer` into `result`. The order depends on
/// the global shape and that length alone. Beyond some hundreds of values, `scatter_add` is faster.
template <int Rank, class Functor, class T, detail::IsReducer Reducer = Sum<T>>
void parallel_reduce(const std::string& label, const Range<Rank>& range, const Functor& functor,
                     const Replicated<T>& result, const Reducer& reducer = {}) {
  constexpr bool fits =
      detail::takes<Functor, Rank, T*>() && std::is_same_v<typename Reducer::value_type, T>;
  static_assert(fits,
                "a reduction to a table must take its indices, then a pointer to the table's "
                "element type, which is also the reducer's");
  if constexpr (fits && detail::is_copyable_functor<Functor>()) {
    detail::reduce_to_array(label, range, functor, detail::state_of(result), reducer);
  }
}

}  // namespace pk
