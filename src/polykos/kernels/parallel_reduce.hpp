#pragma once

#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <polykos/backend/detail/atomics.hpp>
#include <polykos/kernels/detail/joint_reducer.hpp>
#include <polykos/kernels/detail/reduction_tree.hpp>
#include <polykos/kernels/detail/tile_walk.hpp>
#include <polykos/kernels/reducers.hpp>
#include <polykos/kernels/scalar.hpp>

namespace pk {
namespace detail {

template <int Rank, class Functor, class Reducer>
struct ReduceKernel {
  using Value = typename Reducer::value_type;
  Functor functor;
  Reducer reducer;
  TileWalk<Rank> walk;
  LocalTree<Value> tree;
  int first_tile;
  /// Null on a lone device, whose one subtree is the result.
  Value* mailbox;
  typename Reducer::Outlets outlets;

  POLYKOS_FUNCTION void operator()(const Team& team) const {
    const int tile = first_tile + static_cast<int>(team.rank());
    Value value = reducer.identity();
    Reducer::accumulate(walk, team, tile, functor, value);
    value = team.reduce(reducer, value);
    const Subtree root = Subtree::around(tile, tree.begin, tree.end, tree.count);
    if (!tree.climb(team, reducer, tile, root, value) || team.lane() != 0) return;
    if (mailbox != nullptr) {
      mailbox[root.slot()] = value;
    } else {
      Reducer::put(outlets, value);
    }
  }
};

template <class Reducer>
struct JoinKernel {
  Reducer reducer;
  MailboxTable table;
  /// For the roots, in place of `roots` if it is not zero.
  int shared_bytes;
  typename Reducer::value_type* roots;
  typename Reducer::Outlets outlets;

  POLYKOS_FUNCTION void operator()(const Team& team) const {
    const auto value =
        join_subtrees(team, reducer, table,
                      shared_bytes > 0 ? reinterpret_cast<decltype(roots)>(team_memory()) : roots);
    if (team.lane() == 0) Reducer::put(outlets, value);
  }
};

/// Lets a kernel write `result` on one device, and adds that to its accesses.
template <class T>
Outlet<T> open_outlet(const Scalar<T>& result, DeviceId device, std::vector<Access>& accesses) {
  ReplicatedState& state = state_of(result);
  Outlet<T> outlet{access<T>(state.region(device), Usage::write, accesses)};
  if (const BufferPtr mirror =
          device == state.group_state().first_local() ? state.claim_mirror() : nullptr) {
    outlet.mirror = access<T>(whole(mirror), Usage::write, accesses);
  }
  return outlet;
}

/// `items(segment, accesses)` gives the functor for a segment's tiles, and `open(device, accesses)`
/// the outlets of the results.
template <int Rank, class Reducer, class Items, class Open>
void reduce_tiles(const Launch& launch, const std::string& label, const Tiling& tiling,
                  const Box& box, const Reducer& reducer, const Items& items, const Open& open) {
  using Value = typename Reducer::value_type;
  using Functor = std::invoke_result_t<Items, Segment, std::vector<Access>&>;
  constexpr Index mailbox_bytes = Subtree::slot_count * Index{sizeof(Value)};
  GroupState& group = launch.group();
  const Mailboxes mailboxes(group, launch.partition(), tiling, mailbox_bytes, 0);
  const bool is_alone = group.size() == 1 && tiling.count() > 0;

  for (const DeviceId device : group.ids()) {
    const Interval own = mailboxes.tiles_of(device);
    const Index nodes = LocalTree<Value>::nodes_for(own.size());
    for (const Segment& segment : launch.tiled_segments(device, tiling.rows_per_tile)) {
      std::vector<Access> accesses;
      Functor functor = items(segment, accesses);
      const Interval tiles = tiling.tiles_of(segment.rows);
      const LocalTree<Value> tree{static_cast<int>(own.begin), static_cast<int>(own.end),
                                  static_cast<int>(tiling.count()),
                                  group.scratch().partials<Value>(device, nodes, accesses),
                                  group.scratch().arrivals(device, nodes, accesses)};
      const ReduceKernel<Rank, Functor, Reducer> kernel{
          std::move(functor),
          reducer,
          {tiling, box},
          tree,
          static_cast<int>(tiles.begin),
          is_alone ? nullptr : access<Value>(mailboxes.of(device), Usage::write, accesses),
          is_alone ? open(device, accesses) : typename Reducer::Outlets{}};
      emit_teams(group, segment.queue, label, std::move(accesses), tiles.size(), kernel);
    }
  }
  if (is_alone) return;
  mailboxes.share(label);
  const Index all_bytes = group.size() * mailbox_bytes;
  const bool fits_team = Team::size > 1 && all_bytes <= most_team_memory;
  for (const DeviceId device : group.ids()) {
    std::vector<Access> accesses = mailboxes.reads();
    const JoinKernel<Reducer> kernel{
        reducer, mailboxes.table(), fits_team ? static_cast<int>(all_bytes) : 0,
        group.scratch().partials<Value>(device, group.size() * Subtree::slot_count, accesses),
        open(device, accesses)};
    emit_teams(group, {device}, label + " (join)", std::move(accesses), 1, kernel);
  }
}

template <int Rank, class Functor, class Reducer, class Open>
void reduce(const std::string& label, const Range<Rank>& range, const Functor& functor,
            const Reducer& reducer, const Open& open) {
  const Box& box = Internals::state(range);
  const Launch launch(range.group(), label, Launch::Kind::split, box, AnyFunctor(functor));
  const Tiling usual = Tiling::of(launch.tiled_partition().rows(), box.row_size());
  // A slow tile at the end would leave most SMs idle for a long time.
  const Tiling tiling = ComputeBound<Functor> ? usual.refined(1024) : usual;
  const auto bound = [&](const Segment& segment, std::vector<Access>& accesses) {
    accesses = launch.accesses(segment);
    return launch.bind(functor, segment);
  };
  reduce_tiles<Rank>(launch, label, tiling, box, reducer, bound, open);
}

/// A Scalar for one reducer, and a tuple of them for several.
template <class Signature, class Policy, class Functor, std::size_t... Position, class... Reducer>
auto reduce_into_scalars(const std::string& label, const Policy& policy, const Functor& functor,
                         std::index_sequence<Position...> /*positions*/,
                         const Reducer&... reducers) {
  using Joint = JointReducer<std::index_sequence<Position...>, Reducer...>;
  std::tuple<Scalar<typename Reducer::value_type>...> results{
      unset_scalar<typename Reducer::value_type>(policy.group(), label)...};
  if constexpr (Signature::template fits<typename Reducer::value_type...>()) {
    const auto open = [&](DeviceId device, std::vector<Access>& accesses) {
      return typename Joint::Outlets{Slot<Position, Outlet<typename Reducer::value_type>>{
          open_outlet(std::get<Position>(results), device, accesses)}...};
    };
    reduce(label, policy, functor, Joint{{Slot<Position, Reducer>{reducers}...}}, open);
  }
  if constexpr (sizeof...(Reducer) == 1) {
    return std::get<0>(std::move(results));
  } else {
    return results;
  }
}

}  // namespace detail

/// Queues `functor(indices..., values...)` over the range, with one running value for each reducer,
/// and joins them in an order that depends on the global shape alone. Gives a Scalar for one
/// reducer, and a tuple of them for several. The host does not wait.
///
/// The functor is unrolled so that its loads overlap. One with `static constexpr bool
/// is_compute_bound = true` is not, and gets smaller tiles, which spread more evenly over the SMs.
template <int Rank, class Functor, detail::IsReducer... Reducer>
auto parallel_reduce(const std::string& label, const Range<Rank>& range, const Functor& functor,
                     const Reducer&... reducers) {
  return detail::reduce_into_scalars<detail::ReduceSignature<Functor, Rank>>(
      label, range, functor, std::index_sequence_for<Reducer...>{}, reducers...);
}

}  // namespace pk
