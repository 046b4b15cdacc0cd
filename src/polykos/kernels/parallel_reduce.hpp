#pragma once

#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <polykos/backend/detail/atomics.hpp>
#include <polykos/kernels/detail/brick_kernel.hpp>
#include <polykos/kernels/detail/emit.hpp>
#include <polykos/kernels/detail/joint_reducer.hpp>
#include <polykos/kernels/detail/share_subtrees.hpp>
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
  Interval tiles;
  /// Null on a lone device, whose one subtree is the result.
  Value* mailbox;
  typename Reducer::Outlets outlets;

  POLYKOS_FUNCTION void operator()(const Team& team) const {
    const auto tile = static_cast<int>(walk.tile_for(team, tiles.begin, tiles.size()));
    Value value = reducer.identity();
    Reducer::accumulate(walk, team, tile, functor, value);
    value = team.reduce(reducer, value);
    const Subtree root = Subtree::around(tile, tree.begin, tree.end, tree.count);
    if (!tree.climb(team, reducer, tile, root, value) || team.lane() != 0) return;
    if (mailbox != nullptr) {
      mailbox[root.slot()] = value;
    } else {
      reducer.put(outlets, value);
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
    if (team.lane() == 0) reducer.put(outlets, value);
  }
};

/// `items(segment, accesses)` gives the functor for a segment's tiles.
template <int Rank, class Reducer, class Items>
void emit_reduction(const Launch& launch, const std::string& label, const Tiling& tiling,
                    const Box& box, const Reducer& reducer, const Items& items,
                    const Results& results) {
  using Value = typename Reducer::value_type;
  using Functor = std::invoke_result_t<Items, Segment, std::vector<Access>&>;
  constexpr Index mailbox_bytes = Subtree::slot_count * Index{sizeof(Value)};
  GroupState& group = launch.group();
  const Mailboxes mailboxes(group, launch.partition(), tiling, mailbox_bytes, 0);
  const bool is_alone = group.size() == 1 && tiling.count() > 0;
  const auto open = [&](DeviceId device, std::vector<Access>& accesses) {
    typename Reducer::Outlets outlets;
    results.open(device, outlets.each, accesses);
    return outlets;
  };

  for (const DeviceId device : group.local_ids()) {
    const Interval own = mailboxes.tiles_of(device);
    const Index nodes = LocalTree<Value>::nodes_for(own.size());
    for (const Segment& segment : launch.tiled_segments(device, tiling.rows_per_block)) {
      std::vector<Access> accesses;
      Functor functor = items(segment, accesses);
      const Interval tiles = tiling.tiles_of(segment.rows);
      const LocalTree<Value> tree{static_cast<int>(own.begin), static_cast<int>(own.end),
                                  static_cast<int>(tiling.count()),
                                  group.scratch().partials<Value>(device, nodes, accesses),
                                  group.scratch().arrivals(device, nodes, accesses)};
      const ReduceKernel<Rank, Functor, Reducer> kernel{
          std::move(functor),
          launch.bind_reducer(reducer, device, accesses),
          {tiling, box},
          tree,
          tiles,
          is_alone ? nullptr : access<Value>(mailboxes.of(device), Usage::write, accesses),
          is_alone ? open(device, accesses) : typename Reducer::Outlets{}};
      emit_teams(group, segment.queue, label, std::move(accesses), tiles.size(), kernel);
    }
  }
  if (is_alone) return;
  share_subtrees(launch, label, mailboxes, reducer, 1);
  const Index sources = mailboxes.table().devices;
  const Index all_bytes = sources * mailbox_bytes;
  const bool fits_team = Team::size > 1 && all_bytes <= most_team_memory;
  for (const DeviceId device : group.local_ids()) {
    if (results.may_stay_on_first() && device != group.first_local()) continue;
    std::vector<Access> accesses = mailboxes.reads();
    const JoinKernel<Reducer> kernel{
        launch.bind_reducer(reducer, device, accesses), mailboxes.table(),
        fits_team ? static_cast<int>(all_bytes) : 0,
        group.scratch().partials<Value>(device, sources * Subtree::slot_count, accesses),
        open(device, accesses)};
    emit_teams(group, {device}, label + " (join)", std::move(accesses), 1, kernel);
  }
}

template <int Rank, class Functor, class Reducer>
void reduce_over_boxes(const Launch& launch, const Functor& functor, const Reducer& reducer,
                       const Results& results) {
  const BrickSums sums(launch, sizeof(typename Reducer::value_type));
  const auto bricks = emit_bricks<Rank>(launch, sums, functor, reducer);
  emit_reduction<1>(launch, launch.label() + " (bricks)", sums.tiling(),
                    box_of({launch.partition().rows()}, "bricks"), reducer, bricks, results);
}

template <int Rank, class Functor, class Reducer>
void reduce_on(const Launch& launch, const Functor& functor, const Reducer& reducer,
               const Results& results) {
  const auto key = [&] {
    return Reducer::is_stateless ? results.added_to(key_of<Range<Rank>, Functor, Reducer>())
                                 : CallKey{};
  };
  if constexpr (Rank > 1) {
    if (launch.boxes() != nullptr) {
      return launch.run(key, [&] { reduce_over_boxes<Rank>(launch, functor, reducer, results); });
    }
  }
  // A slow tile at the end would leave most SMs idle for a long time.
  const Tiling tiling = ComputeBound<Functor> ? launch.tiling().refined(1024) : launch.tiling();
  const auto bound = [&](const Segment& segment, std::vector<Access>& accesses) {
    accesses = launch.accesses(segment);
    return launch.bind(functor, segment);
  };
  launch.run(key, [&] {
    emit_reduction<Rank>(launch, launch.label(), tiling, launch.box(), reducer, bound, results);
  });
}

template <int Rank, class Functor, class Reducer>
void reduce(const std::string& label, const Range<Rank>& range, const Functor& functor,
            const Reducer& reducer, const Results& results) {
  const Launch launch(range.group(), label, Launch::Kind::split, Internals::state(range),
                      AnyFunctor(functor));
  reduce_on<Rank>(launch, functor, reducer, results);
}

/// A Scalar for one reducer, and a tuple of them for several.
template <class Signature, class Policy, class Functor, std::size_t... Position, class... Reducer>
auto reduce_into_scalars(const std::string& label, const Policy& policy, const Functor& functor,
                         std::index_sequence<Position...> /*positions*/,
                         const Reducer&... reducers) {
  using Joint = JointReducer<std::index_sequence<Position...>, Reducer...>;
  std::tuple<Scalar<typename Reducer::value_type>...> scalars{
      unset_scalar<typename Reducer::value_type>(policy.group(), label)...};
  if constexpr (Signature::template fits<typename Reducer::value_type...>()) {
    const Results results(std::vector{&state_of(std::get<Position>(scalars))...});
    reduce(label, policy, functor, Joint{{Slot<Position, Reducer>{reducers}...}}, results);
    results.close(results.may_stay_on_first());
  }
  if constexpr (sizeof...(Reducer) == 1) {
    return std::get<0>(std::move(scalars));
  } else {
    return scalars;
  }
}

/// Kokkos heeds a functor's own methods only where there is one result.
template <class Signature, class Policy, class Functor, class... Reducer>
auto reduce_as_kokkos_does(const std::string& label, const Policy& policy, const Functor& functor,
                           const Reducer&... reducers) {
  if constexpr (sizeof...(Reducer) == 0) {
    static_assert(NamesValueType<Functor>,
                  "a reduction needs a reducer, such as pk::Sum<double>{}, or a functor that has a "
                  "value_type");
    return reduce_as_kokkos_does<Signature>(label, policy, functor, DefaultReducer<Functor>{});
  } else if constexpr (sizeof...(Reducer) == 1) {
    return reduce_into_scalars<Signature>(label, policy, functor, std::index_sequence<0>{},
                                          reducer_for(functor, reducers)...);
  } else {
    return reduce_into_scalars<Signature>(label, policy, functor,
                                          std::index_sequence_for<Reducer...>{}, reducers...);
  }
}

}  // namespace detail

/// Queues `functor(indices..., values...)` over the range, with one running value for each reducer,
/// and joins them in an order that depends on the global shape alone. Gives a Scalar for one
/// reducer, and a tuple of them for several. The host does not wait. With one Sum, or no reducer,
/// the functor's own `init`, `join` and `final` take part, as in Kokkos.
///
/// The functor is unrolled so that its loads overlap. One with `static constexpr bool
/// is_compute_bound = true` is not, and gets smaller tiles, which spread more evenly over the SMs.
template <int Rank, class Functor, detail::IsReducer... Reducer>
auto parallel_reduce(const std::string& label, const Range<Rank>& range, const Functor& functor,
                     const Reducer&... reducers) {
  return detail::reduce_as_kokkos_does<detail::ReduceSignature<Functor, Rank>>(
      label, range, functor, reducers...);
}

}  // namespace pk
