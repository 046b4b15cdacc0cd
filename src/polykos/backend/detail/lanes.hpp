#pragma once

#include <cstddef>
#include <cstring>
#include <type_traits>

#include <polykos/support/portability.hpp>

#ifdef POLYKOS_HOST_LANES
#include <functional>
#endif

#if POLYKOS_ON_GPU
#define POLYKOS_TEAM_SHARED __shared__
#else
#define POLYKOS_TEAM_SHARED static thread_local
#endif

// All that the lanes of a team do together. A team of one lane has nothing to do.
namespace pk::detail::lanes {

/// The shared memory of a team of fibres, which is about an H100's.
inline constexpr int fibres_memory_bytes = 221 << 10;

#ifdef POLYKOS_HOST_LANES
// The tests define these, with a fibre for each lane.
namespace fibres {
void run(int count, const std::function<void(int)>& lane);
bool any(bool holds);
unsigned ballot(bool holds);
void shuffle(void* value, std::size_t bytes, int source);
void* memory();
}  // namespace fibres
#endif

/// Waits for the team, and tells whether `holds` is true in any lane.
POLYKOS_FUNCTION bool any(bool holds) {
#if POLYKOS_ON_GPU
  return __syncthreads_or(holds) != 0;
#elif POLYKOS_HAS_LANES
  return fibres::any(holds);
#else
  return holds;
#endif
}

/// One bit for each lane of the warp.
POLYKOS_FUNCTION unsigned ballot(bool holds) {
#if POLYKOS_ON_GPU
  return __ballot_sync(~0U, holds);
#elif POLYKOS_HAS_LANES
  return fibres::ballot(holds);
#else
  return holds ? 1 : 0;
#endif
}

POLYKOS_FUNCTION int first_of(unsigned chosen) {
#if POLYKOS_ON_GPU
  return __ffs(chosen) - 1;
#else
  return __builtin_ctz(chosen);
#endif
}

POLYKOS_FUNCTION void barrier() {
#if POLYKOS_ON_GPU
  __syncthreads();
#else
  any(false);
#endif
}

POLYKOS_FUNCTION void warp_barrier() {
#if POLYKOS_ON_GPU
  __syncwarp();
#else
  ballot(false);
#endif
}

/// The value that another lane of this warp holds. `source` wraps around.
template <class T>
POLYKOS_FUNCTION T shuffle(T value, [[maybe_unused]] int source) {
#if POLYKOS_ON_GPU
  using Word = std::conditional_t<alignof(T) >= sizeof(double), double, unsigned>;
  Word words[(sizeof(T) + sizeof(Word) - 1) / sizeof(Word)] = {};
  memcpy(words, &value, sizeof(T));
#pragma unroll
  for (Word& word : words) word = __shfl_sync(~0U, word, source);
  memcpy(&value, words, sizeof(T));
#elif POLYKOS_HAS_LANES
  fibres::shuffle(&value, sizeof(T), source);
#endif
  return value;
}

/// The highest of the warp's values.
POLYKOS_FUNCTION unsigned warp_max(unsigned value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  return __reduce_max_sync(~0U, value);
#else
  for (unsigned higher = 1;;) {
    const unsigned highest = shuffle(value, first_of(higher));
    higher = ballot(value > highest);
    if (higher == 0) return highest;
  }
#endif
}

/// Counts an arrival, releases this team's writes and acquires the others'. Returns how many came
/// before. The arrival after `last` others leaves the counter at zero.
POLYKOS_FUNCTION unsigned arrive(unsigned* counter, unsigned last) {
  unsigned earlier = 0;
#if POLYKOS_ON_GPU
  asm volatile("atom.acq_rel.gpu.inc.u32 %0, [%1], %2;"
               : "=r"(earlier)
               : "l"(counter), "r"(last)
               : "memory");
#else
  earlier = __atomic_fetch_add(counter, 1U, __ATOMIC_ACQ_REL);
  if (earlier == last) *counter = 0;
#endif
  return earlier;
}

}  // namespace pk::detail::lanes
