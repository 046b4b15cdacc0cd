#pragma once

#include <polykos/backend/detail/atomics.hpp>
#include <polykos/kernels/detail/array_result.hpp>
#include <polykos/kernels/detail/reduction_tree.hpp>
#include <polykos/kernels/detail/tile_walk.hpp>

// The kernels of reductions to an array.
namespace pk::detail {

/// Joins element by element, so each element has a tree over the tiles, like a scalar's.
template <class Reducer>
struct ByElement {
  using T = typename Reducer::value_type;
  Reducer reducer;

  template <class Functor>
  POLYKOS_FUNCTION void start(const Team& team, const Functor& /*functor*/, T* running,
                              const ArrayLanes& lanes) const {
    for (Index k = team.lane(); k < lanes.count * lanes.stride; k += Team::size) {
      running[k] = reducer.identity();
    }
  }

  /// Leaves element j of tile t at `values[j * tiles + t]`.
  template <class Functor>
  POLYKOS_FUNCTION void store(const Team& team, const Functor& /*functor*/, T* running,
                              const ArrayLanes& lanes, T* values, Index tile, Index tiles) const {
    for (Index j = team.lane(); j < lanes.length; j += Team::size) {
      T value = running[j];
      for (int lane = 1; lane < lanes.count; ++lane) {
        reducer.join(value, running[lane * lanes.stride + j]);
      }
      values[j * tiles + tile] = value;
    }
  }
};

/// For a functor whose own `init`, `join` or `final` takes whole arrays.
template <class Element>
struct ByWholeArray {
  using T = Element;
  template <class Functor>
  using Own = OwnMethods<Functor, T*, const T*>;

  template <class Functor>
  POLYKOS_FUNCTION static void init(const Functor& functor, T* values, Index length) {
    for (Index j = 0; j < length; ++j) values[j] = T{};
    Own<Functor>::init(functor, values);
  }

  /// Joins arrays that lie `stride` apart into the first, in a binary tree.
  template <class Functor>
  POLYKOS_FUNCTION static void join_all(const Team& team, [[maybe_unused]] const Functor& functor,
                                        T* arrays, Index count, Index stride,
                                        [[maybe_unused]] Index length) {
    for (Index gap = 1; gap < count; gap *= 2) {
      for (Index left = 2 * gap * team.lane(); left + gap < count; left += 2 * gap * Team::size) {
        T* into = arrays + left * stride;
        const T* other = into + gap * stride;
        if constexpr (Own<Functor>::has_join) {
          Own<Functor>::join(functor, into, other);
        } else {
          for (Index j = 0; j < length; ++j) into[j] += other[j];
        }
      }
      Team::barrier();
    }
  }

  template <class Functor>
  POLYKOS_FUNCTION void start(const Team& team, const Functor& functor, T* running,
                              const ArrayLanes& lanes) const {
    if (team.lane() < lanes.count)
      init(functor, running + team.lane() * lanes.stride, lanes.length);
  }

  /// Leaves the tiles' arrays end to end.
  template <class Functor>
  POLYKOS_FUNCTION void store(const Team& team, const Functor& functor, T* running,
                              const ArrayLanes& lanes, T* values, Index tile,
                              Index /*tiles*/) const {
    join_all(team, functor, running, lanes.count, lanes.stride, lanes.length);
    for (Index j = team.lane(); j < lanes.length; j += Team::size) {
      values[tile * lanes.length + j] = running[j];
    }
  }
};

template <int Rank, class Functor, class Way>
struct ArrayTilesKernel {
  using T = typename Way::T;
  Functor functor;
  Way way;
  TileWalk<Rank> walk;
  ArrayLanes lanes;
  /// Zero where the running values are in `spill`, one set for each tile.
  int shared_bytes;
  T* spill;
  T* values;
  Interval own;
  Interval tiles;

  POLYKOS_FUNCTION void operator()(const Team& team) const {
    const Index tile = walk.tile_for(team, tiles.begin, tiles.size());
    T* running = shared_bytes > 0 ? reinterpret_cast<T*>(team_memory())
                                  : spill + (tile - own.begin) * lanes.stride;
    way.start(team, functor, running, lanes);
    Team::barrier();
    T* mine = running + team.lane() * lanes.stride;
    for (int lane = team.lane(); team.lane() < lanes.count && lane < Team::size;
         lane += lanes.count) {
      walk.template run<1>(Team(team.rank(), lane), tile, functor, mine);
    }
    Team::barrier();
    way.store(team, functor, running, lanes, values, tile - own.begin, own.size());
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
          const T value = team.combine(SteadyReducer<Reducer>{reducer}, level + first,
                                       lesser(left - first, +Team::fan_in));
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
    if (team.lane() == 0) result[team.rank()] = finished(reducer, value);
  }
};

/// One team joins the whole arrays of all tiles.
template <class Functor, class T>
struct WholeArrayJoinKernel {
  Functor functor;
  MailboxTable table;
  Index length;
  T* arrays;
  T* result;

  POLYKOS_FUNCTION void operator()(const Team& team) const {
    using Way = ByWholeArray<T>;
    for (int device = 0; device < table.devices; ++device) {
      const Index first = table.first_tile[device] * length;
      const Index count = table.first_tile[device + 1] * length - first;
      for (Index k = team.lane(); k < count; k += Team::size) {
        arrays[first + k] = reinterpret_cast<const T*>(table.boxes[device])[k];
      }
    }
    const int tiles = table.first_tile[table.devices];
    if (tiles == 0 && team.lane() == 0) Way::init(functor, arrays, length);
    Team::barrier();
    Way::join_all(team, functor, arrays, tiles, length, length);
    if (team.lane() == 0) OwnMethods<Functor, T*, const T*>::final(functor, arrays);
    Team::barrier();
    for (Index j = team.lane(); j < length; j += Team::size) result[j] = arrays[j];
  }
};

}  // namespace pk::detail
