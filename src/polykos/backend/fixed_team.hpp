#pragma once

#include <cstddef>
#include <type_traits>

#include <polykos/backend/detail/lanes.hpp>
#include <polykos/backend/execution_space.hpp>
#include <polykos/support/index.hpp>

#if defined(KOKKOS_ENABLE_CUDA) || defined(POLYKOS_HOST_LANES)
#define POLYKOS_TEAM_SIZE 256
#else
/// `FixedTeam::size`, for the preprocessor.
#define POLYKOS_TEAM_SIZE 1
#endif

namespace pk {

/// The threads that run one unit of a kernel: 256 lanes on a GPU and one on the host, so
/// that each kernel is written once. Every lane must reach each collective call. Kokkos's own team
/// collectives do not promise an order of addition, and these do.
///
/// A reducer has `value_type`, `identity()` and `join(value_type& into, const value_type& right)`.
class FixedTeam {
 public:
  /// The lanes of a team.
  static constexpr int size = POLYKOS_TEAM_SIZE;
  /// The lanes that run in step, and can read each other's values.
  static constexpr int warp_size = size > 1 ? 32 : 1;
  /// The warps of a team.
  static constexpr int warp_count = size / warp_size;
  /// The most values that `combine` takes.
  static constexpr int fan_in = 256;

  /// One lane's handle on a team. `launch_teams` makes these.
  POLYKOS_FUNCTION FixedTeam(Index rank, int lane) : rank_(rank), lane_(lane) {}
  /// The team's number within its launch, from 0.
  POLYKOS_FUNCTION Index rank() const { return rank_; }
  /// This thread's number within the team, from 0.
  POLYKOS_FUNCTION int lane() const { return lane_; }
  /// The number of this lane's warp within the team.
  POLYKOS_FUNCTION int warp() const { return static_cast<unsigned>(lane_) / warp_size; }
  /// This lane's number within its warp.
  POLYKOS_FUNCTION int lane_in_warp() const { return static_cast<unsigned>(lane_) % warp_size; }

  /// Waits for all lanes of the team, and then sees what they wrote.
  POLYKOS_FUNCTION static void barrier() { detail::lanes::barrier(); }
  /// The same for the lanes of this warp.
  POLYKOS_FUNCTION static void warp_barrier() { detail::lanes::warp_barrier(); }

  /// Memory that the team shares, with unspecified values. Equal arguments give the same memory.
  template <class T, int Count, class Purpose = void>
  POLYKOS_FUNCTION static T* shared() {
    return reinterpret_cast<T*>(storage<Count * sizeof(T), alignof(T), T, Purpose>());
  }

  /// The value that another lane of this warp holds. `source` wraps around.
  template <class T>
  POLYKOS_FUNCTION static T from_lane(T value, int source) {
    return detail::lanes::shuffle(value, source);
  }

  /// Calls `visit(lane)` in the whole warp, for each of its lanes that is `chosen`.
  template <class Visit>
  POLYKOS_FUNCTION static void for_each_chosen_lane(bool chosen, const Visit& visit) {
    for (unsigned left = detail::lanes::ballot(chosen); left != 0; left &= left - 1) {
      visit(detail::lanes::first_of(left));
    }
  }

  /// Joins the lanes' values in a binary tree. Every lane gets the result.
  template <class Reducer, class T>
  POLYKOS_FUNCTION T reduce([[maybe_unused]] const Reducer& reducer, T value) const {
#if POLYKOS_HAS_LANES
    POLYKOS_UNROLL()
    for (int gap = 1; gap < warp_size; gap *= 2) reducer.join(value, from_lane(value, lane_ + gap));
    value = share_between_warps(value, 0)[lane_ % warp_count];
    POLYKOS_UNROLL()
    for (int gap = 1; gap < warp_count; gap *= 2)
      reducer.join(value, from_lane(value, lane_ + gap));
#endif
    return from_lane(value, 0);
  }

  /// Joins `count` values, at most `fan_in`, in a binary tree. Every lane gets the result.
  template <class Reducer, class T>
  POLYKOS_FUNCTION T combine(const Reducer& reducer, const T* values, int count) const {
#if POLYKOS_TEAM_SIZE > 1
    return reduce(reducer, lane_ < count ? values[lane_] : reducer.identity());
#else
    if (count == 1) return values[0];
    int half = 1;
    while (2 * half < count) half *= 2;
    T left = combine(reducer, values, half);
    reducer.join(left, combine(reducer, values + half, count - half));
    return left;
#endif
  }

  /// The position, within a chunk of `size * Items` elements, of this lane's element `item`.
  /// Neighbouring lanes get neighbouring elements, so that loads and stores coalesce.
  template <int Items>
  POLYKOS_FUNCTION int position_in_chunk(int item) const {
    return (warp() * Items + item) * warp_size + lane_in_warp();
  }

  /// Replaces each value of a chunk by `carry` joined with the values before it, then joins the
  /// whole chunk into `carry`.
  template <int Items, class Reducer, class T>
  POLYKOS_FUNCTION void scan_chunk(const Reducer& reducer, T (&values)[Items], T& carry) const {
#if POLYKOS_HAS_LANES
    if constexpr (Items == 1) {
      values[0] = scan_lanes(reducer, values[0], carry);
    } else {
      T* slots = shared<T, slot_count<Items>, FixedTeam>();
      POLYKOS_UNROLL()
      for (int item = 0; item < Items; ++item) slots[slot_of<Items>(item)] = values[item];
      scan_slots<Items>(reducer, slots, carry);
      POLYKOS_UNROLL()
      for (int item = 0; item < Items; ++item) values[item] = slots[slot_of<Items>(item)];
    }
#else
    for (T& value : values) {
      const T own = value;
      value = carry;
      reducer.join(carry, own);
    }
#endif
  }

  /// A chunk in shared memory takes so many slots. A gap after each run avoids bank conflicts.
  template <int Items>
  static constexpr int slot_count = size*(Items + 1);

  /// Where this lane's element `item` lies among those.
  template <int Items>
  POLYKOS_FUNCTION int slot_of(int item) const {
    // Where it can, this leaves the compiler a constant for each item.
    constexpr bool is_regular = warp_size % Items == 0;
    const auto position = static_cast<unsigned>(position_in_chunk<Items>(is_regular ? 0 : item));
    const int further = is_regular ? item * (warp_size + warp_size / Items) : 0;
    return static_cast<int>(position + position / Items) + further;
  }

  /// `scan_chunk` for a chunk in shared memory. Each lane takes a run of consecutive values, so
  /// that only their total needs the costly scan across lanes.
  template <int Items, class Reducer, class T>
  POLYKOS_FUNCTION void scan_slots(const Reducer& reducer, T* slots, T& carry) const {
    T* own = slots + lane_ * (Items + 1);
#if POLYKOS_HAS_LANES
    T total = reducer.identity();
    detail::lanes::warp_barrier();
    POLYKOS_UNROLL()
    for (int item = 0; item < Items; ++item) reducer.join(total, own[item]);
    T running = scan_lanes(reducer, total, carry);
#else
    T& running = carry;
#endif
    POLYKOS_UNROLL()
    for (int item = 0; item < Items; ++item) {
      const T value = own[item];
      own[item] = running;
      reducer.join(running, value);
    }
    detail::lanes::warp_barrier();
  }

  /// True in the last of `expected` teams to get here, which then sees all that the others wrote.
  /// Nobody waits. The counter is left at zero.
  POLYKOS_FUNCTION bool arrives_last(unsigned* counter, Index expected) const {
    barrier();
    if (expected == 1) return true;
    const auto last = static_cast<unsigned>(expected - 1);
    return detail::lanes::any(lane_ == 0 && detail::lanes::arrive(counter, last) == last);
  }

 private:
  template <std::size_t Bytes, std::size_t Alignment, class... Purpose>
  POLYKOS_FUNCTION static unsigned char* storage() {
    alignas(Alignment) POLYKOS_TEAM_SHARED unsigned char bytes[Bytes];
    return bytes;
  }

#if POLYKOS_HAS_LANES
  template <class Reducer, class T>
  POLYKOS_FUNCTION T scan_lanes(const Reducer& reducer, T value, T& carry) const {
    POLYKOS_UNROLL()
    for (int gap = 1; gap < warp_size; gap *= 2) {
      T left = from_lane(value, lane_ - gap);
      reducer.join(left, value);
      if (lane_in_warp() >= gap) value = left;
    }
    const T* warp_totals = share_between_warps(value, warp_size - 1);
    T prefix = carry;
    POLYKOS_UNROLL()
    for (int other = 0; other < warp_count; ++other) {
      if (other == warp()) prefix = carry;
      reducer.join(carry, warp_totals[other]);
    }
    const T before = from_lane(value, lane_ - 1);
    if (lane_in_warp() > 0) reducer.join(prefix, before);
    return prefix;
  }

  template <class T>
  POLYKOS_FUNCTION const T* share_between_warps(const T& value, int source) const {
    T* slots = shared<T, warp_count, FixedTeam>();
    barrier();
    if (lane_in_warp() == source) slots[warp()] = value;
    barrier();
    return slots;
  }
#endif

  Index rank_;
  int lane_;
};

namespace detail {

using Team = FixedTeam;

struct Division {
  Index quotient;
  Index remainder;
};

/// Numbers of teams fit a GPU's much faster 32-bit division.
POLYKOS_FUNCTION Division divide_teams(Index teams, Index divisor) {
  using Count = std::conditional_t<Team::size == 1, Index, unsigned>;
  const Count quotient = static_cast<Count>(teams) / static_cast<Count>(divisor);
  return {quotient, static_cast<Count>(teams) - quotient * static_cast<Count>(divisor)};
}

}  // namespace detail
}  // namespace pk
