#pragma once

#include <utility>
#include <vector>

#include <polykos/kernels/detail/brick_sums.hpp>
#include <polykos/kernels/detail/emit.hpp>
#include <polykos/kernels/detail/item_cursor.hpp>

namespace pk::detail {

/// Takes a team through the items of a brick that lie in a range. They are numbered in the order of
/// memory, and a lane visits every `Team::size`-th, whichever device has the brick.
template <int Rank>
class BrickWalk {
 public:
  BrickWalk(const BrickSums& sums, const Box& box, DeviceId device) : is_left_(box.is_left) {
    for (int axis = 0; axis < Rank; ++axis) {
      axes_[axis] = sums.axis_on(device, box.dimension_of(axis));
    }
  }

  /// Where the value of one of the device's bricks goes.
  POLYKOS_FUNCTION Index place_of(unsigned brick) const {
    Index place = 0;
    POLYKOS_UNROLL()
    for (int axis = 0; axis < Rank; ++axis) {
      place += brick % axes_[axis].count * axes_[axis].stride;
      brick /= axes_[axis].count;
    }
    return place;
  }

  /// Calls `visit(indices..., extras...)` for the lane's items.
  template <int Batch, class Visit, class... Extras>
  POLYKOS_FUNCTION void run(const Team& team, int brick, const Visit& visit,
                            Extras&... extras) const {
    ItemCursor<Rank> cursor;
    Index items = 1;
    auto rest = static_cast<unsigned>(brick);
    POLYKOS_UNROLL()
    for (int axis = 0; axis < Rank; ++axis) {
      const BrickAxis& along = axes_[axis];
      const Index begin = (along.first + rest % along.count) * along.side;
      rest /= along.count;
      cursor.spans[axis] = along.range.intersection({begin, begin + along.side});
      items *= cursor.spans[axis].size();
    }
    const Index left = items - team.lane();
    if (left <= 0) return;
    split_into_digits(Team::size, cursor.spans, cursor.stride);
    split_into_digits(team.lane(), cursor.spans, cursor.at);
    POLYKOS_UNROLL()
    for (int axis = 0; axis < Rank; ++axis) cursor.at[axis] += cursor.spans[axis].begin;
    cursor.template walk<Batch>(left, is_left_, visit, extras...);
  }

 private:
  /// For a number up to `Team::size`.
  POLYKOS_FUNCTION static void split_into_digits(int number, const Interval (&spans)[Rank],
                                                 Index (&digits)[Rank]) {
    POLYKOS_UNROLL()
    for (int axis = 0; axis < Rank; ++axis) {
      const auto base = static_cast<int>(lesser<Index>(spans[axis].size(), Team::size + 1));
      digits[axis] = axis == Rank - 1 ? number : number % base;
      number /= base;
    }
  }

  /// The contiguous dimension comes first.
  BrickAxis axes_[Rank];
  bool is_left_;
};

template <int Rank, class Functor, class Reducer>
struct BrickKernel {
  Functor functor;
  Reducer reducer;
  BrickWalk<Rank> walk;
  typename Reducer::value_type* values;

  POLYKOS_FUNCTION void operator()(const Team& team) const {
    const auto brick = static_cast<int>(team.rank());
    auto value = reducer.identity();
    Reducer::accumulate(walk, team, brick, functor, value);
    value = team.reduce(reducer, value);
    if (team.lane() == 0) values[walk.place_of(brick)] = value;
  }
};

/// Joins values that an earlier kernel has left, one for each row from `first`.
template <class Joint>
struct JoinStored {
  Joint reducer;
  const typename Joint::value_type* values;
  Index first;

  template <class... Value>
  POLYKOS_FUNCTION void operator()(Index row, Value&... running) const {
    reducer.join_each(values[row - first], running...);
  }
};

/// Leaves each brick's value where it is gathered. Returns the `items` of `emit_reduction`.
template <int Rank, class Functor, class Reducer>
auto emit_bricks(const Launch& launch, const BrickSums& sums, const Functor& functor,
                 const Reducer& reducer) {
  using Value = typename Reducer::value_type;
  for (const DeviceId device : launch.group().local_ids()) {
    if (sums.count_on(device) == 0) continue;
    const Segment segment{{device}, launch.part_on(device).rows()};
    std::vector<Access> accesses = launch.accesses(segment);
    const BrickKernel<Rank, Functor, Reducer> kernel{
        launch.bind(functor, segment),
        launch.bind_reducer(reducer, device, accesses),
        {sums, launch.box(), device},
        access<Value>(sums.values_on(device), Usage::write, accesses)};
    emit_teams(launch.group(), segment.queue, launch.label(), std::move(accesses),
               sums.count_on(device), kernel);
  }
  sums.gather(launch.label() + " (bricks)");
  return [&](const Segment& segment, std::vector<Access>& accesses) {
    const DeviceId device = segment.queue.device;
    return JoinStored<Reducer>{launch.bind_reducer(reducer, device, accesses),
                               access<const Value>(sums.values_on(device), Usage::read, accesses),
                               segment.rows.begin};
  };
}

}  // namespace pk::detail
