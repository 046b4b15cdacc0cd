#pragma once

#include <atomic>
#include <cstring>
#include <exception>
#include <mutex>
#include <string>
#include <type_traits>

#include <polykos/backend/execution_space.hpp>
#include <polykos/support/index.hpp>
#include <polykos/support/portability.hpp>

namespace pk::detail {

/// The threads that run one unit of a library kernel: 256 lanes on a GPU and one on the host, so
/// that each kernel is written once. Every lane must reach each collective call. Kokkos's own team
/// collectives do not promise an order of addition, and these do.
///
/// A reducer has `value_type`, `identity()` and `join(value_type& into, const value_type& right)`.
class Team {
 public:
#ifdef KOKKOS_ENABLE_CUDA
  static constexpr int size = 256;
  static constexpr int warp_size = 32;
#else
  static constexpr int size = 1;
  static constexpr int warp_size = 1;
#endif
  static constexpr int warp_count = size / warp_size;
  /// The most values that `combine` takes.
  static constexpr int fan_in = 256;

  POLYKOS_FUNCTION Team(Index rank, int lane) : rank_(rank), lane_(lane) {}
  POLYKOS_FUNCTION Index rank() const { return rank_; }
  POLYKOS_FUNCTION int lane() const { return lane_; }
  POLYKOS_FUNCTION int warp() const { return static_cast<unsigned>(lane_) / warp_size; }
  POLYKOS_FUNCTION int lane_in_warp() const { return static_cast<unsigned>(lane_) % warp_size; }

  struct Division {
    Index quotient;
    Index remainder;
  };

  /// For numbers of teams, which on a GPU fit the much faster 32-bit division.
  POLYKOS_FUNCTION static Division divide(Index teams, Index divisor) {
    using Count = std::conditional_t<size == 1, Index, unsigned>;
    const Count quotient = static_cast<Count>(teams) / static_cast<Count>(divisor);
    return {quotient, static_cast<Count>(teams) - quotient * static_cast<Count>(divisor)};
  }

  POLYKOS_FUNCTION static void barrier() {
#if POLYKOS_ON_GPU
    __syncthreads();
#endif
  }

  /// The value that another lane of this warp holds. `source` wraps around.
  template <class T>
  POLYKOS_FUNCTION static T from_lane(T value, [[maybe_unused]] int source) {
#if POLYKOS_ON_GPU
    using Word = std::conditional_t<alignof(T) >= sizeof(double), double, unsigned>;
    Word words[(sizeof(T) + sizeof(Word) - 1) / sizeof(Word)] = {};
    memcpy(words, &value, sizeof(T));
#pragma unroll
    for (Word& word : words) word = __shfl_sync(~0U, word, source);
    memcpy(&value, words, sizeof(T));
#endif
    return value;
  }

  /// Calls `visit(lane)` in the whole warp, for each of its lanes that is `chosen`.
  template <class Visit>
  POLYKOS_FUNCTION static void for_each_chosen_lane(bool chosen, const Visit& visit) {
#if POLYKOS_ON_GPU
    for (unsigned left = __ballot_sync(~0U, chosen); left != 0; left &= left - 1) {
      visit(__ffs(left) - 1);
    }
#else
    if (chosen) visit(0);
#endif
  }

  /// Joins the lanes' values in a binary tree. Every lane gets the result.
  template <class Reducer, class T>
  POLYKOS_FUNCTION T reduce([[maybe_unused]] const Reducer& reducer, T value) const {
#if POLYKOS_ON_GPU
#pragma unroll
    for (int gap = 1; gap < warp_size; gap *= 2) reducer.join(value, from_lane(value, lane_ + gap));
    value = share_between_warps(value, 0)[lane_ % warp_count];
#pragma unroll
    for (int gap = 1; gap < warp_count; gap *= 2)
      reducer.join(value, from_lane(value, lane_ + gap));
#endif
    return from_lane(value, 0);
  }

  /// Joins `count` values, at most `fan_in`, in a binary tree. Every lane gets the result.
  template <class Reducer, class T>
  POLYKOS_FUNCTION T combine(const Reducer& reducer, const T* values, int count) const {
#ifdef KOKKOS_ENABLE_CUDA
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
#if POLYKOS_ON_GPU
    if constexpr (Items == 1) {
      values[0] = scan_lanes(reducer, values[0], carry);
    } else {
      // Through shared memory, each lane takes consecutive values, so that only their total needs
      // the costly scan across lanes. The gap after each lane's values avoids bank conflicts.
      __shared__ alignas(T) unsigned char storage[size * (Items + 1) * sizeof(T)];
      T* slots = reinterpret_cast<T*>(storage);
      const auto slot_of = [&](int item) -> T& {
        const auto position = static_cast<unsigned>(position_in_chunk<Items>(item));
        return slots[position + position / Items];
      };
      T* own = slots + lane_ * (Items + 1);
      T total = reducer.identity();
#pragma unroll
      for (int item = 0; item < Items; ++item) slot_of(item) = values[item];
      __syncwarp();
#pragma unroll
      for (int item = 0; item < Items; ++item) reducer.join(total, own[item]);
      T running = scan_lanes(reducer, total, carry);
#pragma unroll
      for (int item = 0; item < Items; ++item) {
        const T value = own[item];
        own[item] = running;
        reducer.join(running, value);
      }
      __syncwarp();
#pragma unroll
      for (int item = 0; item < Items; ++item) values[item] = slot_of(item);
    }
#else
    for (T& value : values) {
      const T own = value;
      value = carry;
      reducer.join(carry, own);
    }
#endif
  }

  /// True in the last of `expected` teams to get here, which then sees all that the others wrote.
  /// Nobody waits. The counter is left at zero.
  POLYKOS_FUNCTION bool arrives_last(unsigned* counter, Index expected) const {
    barrier();
    if (expected == 1) return true;
#if POLYKOS_ON_GPU
    // One instruction releases this team's writes, acquires the others', and wraps to zero.
    const auto last = static_cast<unsigned>(expected - 1);
    unsigned earlier = 0;
    if (lane_ == 0) {
      asm volatile("atom.acq_rel.gpu.inc.u32 %0, [%1], %2;"
                   : "=r"(earlier)
                   : "l"(counter), "r"(last)
                   : "memory");
    }
    return __syncthreads_or(earlier == last) != 0;
#else
    const bool is_last = __atomic_add_fetch(counter, 1U, __ATOMIC_ACQ_REL) == expected;
    if (is_last) *counter = 0;
    return is_last;
#endif
  }

 private:
#if POLYKOS_ON_GPU
  template <class Reducer, class T>
  __device__ T scan_lanes(const Reducer& reducer, T value, T& carry) const {
#pragma unroll
    for (int gap = 1; gap < warp_size; gap *= 2) {
      T left = from_lane(value, lane_ - gap);
      reducer.join(left, value);
      if (lane_in_warp() >= gap) value = left;
    }
    const T* warp_totals = share_between_warps(value, warp_size - 1);
    T prefix = carry;
#pragma unroll
    for (int other = 0; other < warp_count; ++other) {
      if (other == warp()) prefix = carry;
      reducer.join(carry, warp_totals[other]);
    }
    const T before = from_lane(value, lane_ - 1);
    if (lane_in_warp() > 0) reducer.join(prefix, before);
    return prefix;
  }

  template <class T>
  __device__ const T* share_between_warps(const T& value, int source) const {
    __shared__ alignas(T) unsigned char storage[warp_count * sizeof(T)];
    T* slots = reinterpret_cast<T*>(storage);
    barrier();
    if (lane_in_warp() == source) slots[warp()] = value;
    barrier();
    return slots;
  }
#endif

  Index rank_;
  int lane_;
};

template <class Body>
struct TeamKernel {
  Body body;
  const int* stop_flag;

#ifdef KOKKOS_ENABLE_CUDA
  template <class Member>
  __device__ void operator()(const Member& member) const {
    if (stop_flag != nullptr && __ldg(stop_flag) != 0) return;
    body(Team(member.league_rank(), member.team_rank()));
  }
#else
  void operator()(Index rank) const {
    if (stop_flag == nullptr || *stop_flag == 0) body(Team(rank, 0));
  }
#endif
};

/// A kernel may say how many of its teams an SM must hold at once, which sets its register budget.
template <class Body>
constexpr unsigned teams_per_sm_of() {
  if constexpr (requires { Body::teams_per_sm; }) {
    return Body::teams_per_sm;
  } else {
    return 0;
  }
}

template <class Policy, class Kernel>
void launch_lightly(const std::string& label, const Policy& policy, const Kernel& kernel) {
#ifdef KOKKOS_ENABLE_CUDA
  // Without the hint, Kokkos 4 makes the host wait before it launches a large functor.
  Kokkos::parallel_for(label,
                       Kokkos::Experimental::require(
                           policy, Kokkos::Experimental::WorkItemProperty::HintLightWeight),
                       kernel);
#else
  // An exception that left an OpenMP thread would end the process.
  std::atomic<bool> has_failed{false};
  std::exception_ptr failure;
  Kokkos::parallel_for(label, policy, [&](const typename Policy::member_type& unit) {
    if (has_failed.load(std::memory_order_relaxed)) return;
    try {
      kernel(unit);
    } catch (...) {
      if (!has_failed.exchange(true)) failure = std::current_exception();
    }
  });
  if (failure) std::rethrow_exception(failure);
#endif
}

/// Runs `body(team)` for each of `teams` teams as one Kokkos kernel, unless `*stop_flag` is set
/// when the kernel starts.
template <class Body>
void launch_teams(const Space& space, const std::string& label, Index teams, const Body& body,
                  const int* stop_flag = nullptr) {
  if (teams == 0) return;
#ifdef KOKKOS_ENABLE_CUDA
  // Kokkos keeps each kernel's attributes in a cache that has no lock.
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  Kokkos::TeamPolicy<Kokkos::Cuda, Kokkos::LaunchBounds<Team::size, teams_per_sm_of<Body>()>>
      policy(instance_of(space), static_cast<int>(teams), Team::size);
  if constexpr (requires { body.shared_bytes; }) {
    policy.set_scratch_size(0, Kokkos::PerTeam(body.shared_bytes));
  }
#else
  const Kokkos::RangePolicy<ExecutionSpace, Kokkos::IndexType<Index>> policy(instance_of(space), 0,
                                                                             teams);
#endif
  launch_lightly(label, policy, TeamKernel<Body>{body, stop_flag});
}

}  // namespace pk::detail
