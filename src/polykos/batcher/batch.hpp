#pragma once

#include <string>

#include <polykos/backend/launch_teams.hpp>
#include <polykos/batcher/batcher.hpp>
#include <polykos/kernels/reducers.hpp>

namespace pk {

/// One item as its kernels see it. The sizes behind the pointers are in BatcherOptions.
template <class Input, class Output = Input, class State = Output>
struct BatchItem {
  /// The channel to which it was submitted.
  Index channel;
  /// How many input elements the channel's earlier items had, together.
  Index position;
  /// How many this one has.
  Index size;
  /// The `size` elements that were submitted.
  const Input* input;
  /// What the submitter gets back. It holds anything until it is written.
  Output* output;
  /// What the channel keeps from one item to the next.
  State* state;
  /// This item's own, from one kernel of the batch to the next. It starts with anything.
  State* scratch;
};

namespace detail {

template <class Input, class Output, class State>
struct BatchItems {
  BatchMemory memory;

  POLYKOS_FUNCTION BatchItem<Input, Output, State> operator()(Index item) const {
    const ItemHeader* header = memory.inputs.at<ItemHeader>(item);
    return {header->channel,
            header->position,
            header->size,
            reinterpret_cast<const Input*>(header + 1),
            memory.outputs.at<Output>(item),
            memory.states.at<State>(header->channel - memory.first_channel),
            memory.scratch.at<State>(item)};
  }
};

template <class Items, class Functor>
struct BatchForKernel {
  static constexpr int per_team = 256;
  Items items;
  Functor functor;
  Index count;
  bool stops_at_size;

  POLYKOS_FUNCTION Index teams_each() const { return divide_up(count, per_team); }
  POLYKOS_FUNCTION void operator()(const Team& team) const {
    const auto [which, part] = divide_teams(team.rank(), teams_each());
    const auto item = items(which);
    const Index end = lesser(stops_at_size ? item.size : count, (part + 1) * per_team);
    for (Index i = part * per_team + team.lane(); i < end; i += Team::size) functor(item, i);
  }
};

template <class Items, class Functor, class Reducer, class Finish>
struct BatchReduceKernel {
  Items items;
  Functor functor;
  Reducer reducer;
  Finish finish;

  POLYKOS_FUNCTION void operator()(const Team& team) const {
    const auto item = items(team.rank());
    typename Reducer::value_type value = reducer.identity();
    POLYKOS_UNROLL(4)
    for (Index i = team.lane(); i < item.size; i += Team::size) functor(item, i, value);
    value = team.reduce(reducer, value);
    if (team.lane() == 0) finish(item, value);
  }
};

}  // namespace detail

/// The items that a Batcher has joined on one device. If channels have a state, no two items are of
/// the same channel. Kernels run in the order in which they are queued.
template <class Input, class Output, class State>
class Batch {
 public:
  /// What the kernels' functors take.
  using Item = BatchItem<Input, Output, State>;

  /// How many items it holds.
  Index size() const { return items_.memory.count; }

  /// Queues `functor(item, i)` for every item and every i below its size, as one kernel.
  template <class Functor>
  void parallel_for(const std::string& label, const Functor& functor) const {
    launch_for(label, functor, items_.memory.input_size, true);
  }

  /// The same for every i below `count`.
  template <class Functor>
  void parallel_for(const std::string& label, Index count, const Functor& functor) const {
    if (count > 0) launch_for(label, functor, count, false);
  }

  /// Queues `functor(item, i, value&)` for every i below an item's size, then `finish(item,
  /// total)`. The order of the joins depends on that size alone, not on the batch or the device.
  template <class Functor, class Reducer, class Finish>
  void parallel_reduce(const std::string& label, const Functor& functor, const Reducer& reducer,
                       const Finish& finish) const {
    using Kernel = detail::BatchReduceKernel<Items, Functor, Reducer, Finish>;
    launch_teams(detail::instance_of(space_), label, size(),
                 Kernel{items_, functor, reducer, finish});
  }

  /// For plain Kokkos: queue on this instance, and do not fence it.
  const ExecutionSpace& space() const { return detail::instance_of(space_); }
  /// For plain Kokkos: a kernel captures this, and `items(k)` is then the Item k.
  auto items() const { return items_; }

 private:
  friend detail::Internals;
  using Items = detail::BatchItems<Input, Output, State>;

  Batch(const detail::Space& space, const detail::BatchMemory& memory)
      : space_(space), items_{memory} {}

  template <class Functor>
  void launch_for(const std::string& label, const Functor& functor, Index count,
                  bool stops_at_size) const {
    const detail::BatchForKernel<Items, Functor> kernel{items_, functor, count, stops_at_size};
    launch_teams(detail::instance_of(space_), label, size() * kernel.teams_each(), kernel);
  }

  const detail::Space& space_;
  Items items_;
};

}  // namespace pk
