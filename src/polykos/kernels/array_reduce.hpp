#pragma once

#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <polykos/array/replicated.hpp>
#include <polykos/kernels/detail/array_kernels.hpp>
#include <polykos/kernels/detail/emit.hpp>
#include <polykos/kernels/detail/share_subtrees.hpp>
#include <polykos/kernels/detail/signature.hpp>
#include <polykos/kernels/reducers.hpp>

namespace pk {
namespace detail {

template <int Rank, class Functor, class Way>
void emit_array_tiles(const Launch& launch, DeviceId device, const Functor& functor, const Way& way,
                      Index length, const Region& values) {
  using T = typename Way::T;
  GroupState& group = launch.group();
  const Tiling tiling = launch.tiling();
  const Interval own = tiling.tiles_of(launch.partition().rows_of(device));
  const ArrayLanes lanes = ArrayLanes::of(length, sizeof(T), Team::size);
  for (const Segment& segment : launch.tiled_segments(device, tiling.rows_per_block)) {
    std::vector<Access> accesses = launch.accesses(segment);
    const Interval tiles = tiling.tiles_of(segment.rows);
    const Index spilled = lanes.shared_bytes > 0 ? 0 : own.size() * lanes.stride;
    const ArrayTilesKernel<Rank, Functor, Way> kernel{
        launch.bind(functor, segment),
        way,
        {tiling, launch.box()},
        lanes,
        lanes.shared_bytes,
        group.scratch().partials<T>(device, spilled, accesses),
        access<T>(values, Usage::write, accesses),
        own,
        tiles};
    emit_teams(group, segment.queue, launch.label(), std::move(accesses), tiles.size(), kernel);
  }
}

template <int Rank, class Functor, class Reducer>
void reduce_by_element(const Launch& launch, const Functor& functor, const ReplicatedState& result,
                       const Reducer& reducer) {
  using T = typename Reducer::value_type;
  GroupState& group = launch.group();
  const Index length = result.count();
  const Tiling tiling = launch.tiling();
  const Index slots = length * Subtree::slot_count;
  const Mailboxes mailboxes(group, launch.partition(), tiling, slots * Index{sizeof(T)}, 0);

  for (const DeviceId device : group.local_ids()) {
    const Interval own = mailboxes.tiles_of(device);
    if (own.empty()) continue;
    const Region values = group.scratch().workspace(device, own.size() * result.bytes());
    emit_array_tiles<Rank>(launch, device, functor, ByElement<Reducer>{reducer}, length, values);
    std::vector<Access> accesses;
    const ArraySubtreesKernel<Reducer> kernel{
        reducer,
        access<T>(values, Usage::write, accesses),
        static_cast<int>(own.begin),
        static_cast<int>(own.end),
        static_cast<int>(tiling.count()),
        access<T>(mailboxes.of(device), Usage::write, accesses)};
    emit_teams(group, {device}, launch.label() + " (tiles)", std::move(accesses), length, kernel);
  }
  share_subtrees(launch, launch.label(), mailboxes, reducer, length);
  for (const DeviceId device : group.local_ids()) {
    std::vector<Access> accesses = mailboxes.reads();
    const ArrayJoinKernel<Reducer> kernel{
        reducer, mailboxes.table(),
        group.scratch().partials<T>(device, slots * mailboxes.table().devices, accesses),
        access<T>(result.region(device), Usage::write, accesses)};
    emit_teams(group, {device}, launch.label() + " (join)", std::move(accesses), length, kernel);
  }
}

template <int Rank, class T, class Functor>
void reduce_whole_arrays(const Launch& launch, const Functor& functor,
                         const ReplicatedState& result) {
  GroupState& group = launch.group();
  const Index length = result.count();
  const Tiling tiling = launch.tiling();
  const Mailboxes mailboxes(group, launch.partition(), tiling, 0, result.bytes());
  for (const DeviceId device : group.local_ids()) {
    emit_array_tiles<Rank>(launch, device, functor, ByWholeArray<T>{}, length,
                           mailboxes.of(device));
  }
  mailboxes.share_tiles(launch.label());
  for (const DeviceId device : group.local_ids()) {
    const Segment no_rows{{device}, {}};
    std::vector<Access> accesses = launch.accesses(no_rows);
    for (Access& use : mailboxes.reads()) accesses.push_back(std::move(use));
    const WholeArrayJoinKernel<Functor, T> kernel{
        launch.bind(functor, no_rows), mailboxes.table(), length,
        group.scratch().partials<T>(device, greater<Index>(tiling.count(), 1) * length, accesses),
        access<T>(result.region(device), Usage::write, accesses)};
    emit_teams(group, {device}, launch.label() + " (join)", std::move(accesses), 1, kernel);
  }
}

template <int Rank, class Functor, class Reducer>
void reduce_to_array(const std::string& label, const Range<Rank>& range, const Functor& functor,
                     ReplicatedState& result, const Reducer& reducer) {
  using T = typename Reducer::value_type;
  const Launch launch(range.group(), label, Launch::Kind::split, Internals::state(range),
                      AnyFunctor(functor));
  Index value_count = 0;
  if constexpr (requires { Index(Unwrapped<Functor>::of(functor).value_count); }) {
    value_count = static_cast<Index>(Unwrapped<Functor>::of(functor).value_count);
  }
  check_array_result(launch, result, value_count);
  if constexpr (std::is_same_v<Reducer, Sum<T>> && OwnMethods<Functor, T*, const T*>::has_any) {
    reduce_whole_arrays<Rank, T>(launch, functor, result);
  } else {
    reduce_by_element<Rank>(launch, functor, result, reducer);
  }
  result.mark_written();
}

}  // namespace detail

/// Kokkos's array reduction: queues `functor(indices..., T values[])` over the range, with as many
/// values as `result` has elements, and joins each by `reducer` into `result`. The order depends on
/// the global shape and that length alone. Beyond some hundreds of values, `scatter_add` is faster.
/// With Sum, the functor's own `init`, `join` and `final` take part, on whole arrays.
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
