#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include <polykos/backend/detail/load.hpp>
#include <polykos/kernels/detail/brick_sums.hpp>
#include <polykos/kernels/detail/emit.hpp>

namespace pk::detail {

POLYKOS_BEGIN_ANY_INDEX_TYPE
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

  /// Calls `visit(indices..., extras...)`, `Batch` at a time so that their loads overlap.
  template <int Batch, class Visit, class... Extras>
  POLYKOS_FUNCTION void run(const Team& team, int brick, const Visit& visit,
                            Extras&... extras) const {
    Cursor cursor;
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
    Index left = items - team.lane();
    if (left <= 0) return;
    split_into_digits(Team::size, cursor.spans, cursor.stride);
    split_into_digits(team.lane(), cursor.spans, cursor.at);
    POLYKOS_UNROLL()
    for (int axis = 0; axis < Rank; ++axis) cursor.at[axis] += cursor.spans[axis].begin;

    constexpr auto dimensions = std::make_index_sequence<Rank>{};
    if constexpr (Batch > 1) {
      POLYKOS_UNROLL(1)
      for (; left > (Batch - 1) * Team::size; left -= Batch * Team::size) {
        write_out<Batch>([&] { step(cursor, dimensions, visit, extras...); });
      }
    }
    POLYKOS_UNROLL(1)
    for (; left > 0; left -= Team::size) step(cursor, dimensions, visit, extras...);
  }

 private:
  struct Cursor {
    Index at[Rank];
    Index stride[Rank];
    Interval spans[Rank];
  };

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

  template <std::size_t... Dimension, class Visit, class... Extras>
  POLYKOS_FUNCTION void step(Cursor& cursor, std::index_sequence<Dimension...> /*dimensions*/,
                             const Visit& visit, Extras&... extras) const {
    visit(Index{is_left_ ? +cursor.at[Dimension] : +cursor.at[Rank - 1 - Dimension]}..., extras...);
    POLYKOS_UNROLL()
    for (int axis = 0; axis < Rank - 1; ++axis) {
      cursor.at[axis] += cursor.stride[axis];
      if (cursor.at[axis] >= cursor.spans[axis].end) {
        cursor.at[axis] -= cursor.spans[axis].end - cursor.spans[axis].begin;
        ++cursor.at[axis + 1];
      }
    }
    cursor.at[Rank - 1] += cursor.stride[Rank - 1];
  }

  /// The contiguous dimension comes first.
  BrickAxis axes_[Rank];
  bool is_left_;
};
POLYKOS_END_ANY_INDEX_TYPE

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
