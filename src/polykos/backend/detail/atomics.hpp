#pragma once

#include <polykos/backend/detail/lanes.hpp>
#include <polykos/support/portability.hpp>

// Relaxed atomics on memory of the kernel's own device, for headers that do not see Kokkos.
namespace pk::detail {

using AtomicWord = unsigned long long;

POLYKOS_FUNCTION AtomicWord atomic_load(const AtomicWord* word) {
#if POLYKOS_ON_GPU
  return *static_cast<const volatile AtomicWord*>(word);
#else
  return __atomic_load_n(word, __ATOMIC_RELAXED);
#endif
}

POLYKOS_FUNCTION AtomicWord atomic_fetch_add(AtomicWord* word, AtomicWord amount) {
#if POLYKOS_ON_GPU
  return atomicAdd(word, amount);
#else
  return __atomic_fetch_add(word, amount, __ATOMIC_RELAXED);
#endif
}

/// Stores `wanted` if the word is still `seen`. Otherwise updates `seen`, and returns false.
POLYKOS_FUNCTION bool atomic_replace(AtomicWord* word, AtomicWord& seen, AtomicWord wanted) {
#if POLYKOS_ON_GPU
  const AtomicWord expected = seen;
  seen = atomicCAS(word, expected, wanted);
  return seen == expected;
#else
  return __atomic_compare_exchange_n(word, &seen, wanted, false, __ATOMIC_RELAXED,
                                     __ATOMIC_RELAXED);
#endif
}

/// The memory that a library kernel's team shares, as much as its `shared_bytes` asks for. Only
/// GPUs have any.
POLYKOS_FUNCTION AtomicWord* team_memory() {
#if POLYKOS_ON_GPU
  extern __shared__ __align__(64) AtomicWord polykos_team_memory[];
  return polykos_team_memory;
#elif POLYKOS_HAS_LANES
  return static_cast<AtomicWord*>(lanes::fibres::memory());
#else
  return nullptr;
#endif
}

/// What a kernel may ask for, and still have five teams on an SM.
inline constexpr int most_team_memory = 40 << 10;

}  // namespace pk::detail
