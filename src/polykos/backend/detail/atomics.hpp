#pragma once

#include <type_traits>

#include <polykos/backend/detail/lanes.hpp>
#include <polykos/support/portability.hpp>

// Relaxed atomics on memory of the kernel's own device, for headers that do not see Kokkos. A word
// is an AtomicWord or an `unsigned`.
namespace pk::detail {

using AtomicWord = unsigned long long;

template <class Word>
POLYKOS_FUNCTION Word atomic_load(const Word* word) {
#if POLYKOS_ON_GPU
  return *static_cast<const volatile Word*>(word);
#else
  return __atomic_load_n(word, __ATOMIC_RELAXED);
#endif
}

/// Each word is loaded atomically, but not all at one time. Two must be aligned as one.
template <int Count>
POLYKOS_FUNCTION void atomic_load_each(const AtomicWord (&words)[Count],
                                       AtomicWord (&seen)[Count]) {
#if POLYKOS_ON_GPU
  if constexpr (Count == 2) {
    asm volatile("ld.volatile.global.v2.u64 {%0, %1}, [%2];"
                 : "=l"(seen[0]), "=l"(seen[1])
                 : "l"(__cvta_generic_to_global(words)));
  } else
#endif
  {
    for (int k = 0; k < Count; ++k) seen[k] = atomic_load(words + k);
  }
}

template <class Word>
POLYKOS_FUNCTION void atomic_store(Word* word, std::type_identity_t<Word> value) {
#if POLYKOS_ON_GPU
  *static_cast<volatile Word*>(word) = value;
#else
  __atomic_store_n(word, value, __ATOMIC_RELAXED);
#endif
}

template <class Word>
POLYKOS_FUNCTION Word atomic_fetch_add(Word* word, std::type_identity_t<Word> amount) {
#if POLYKOS_ON_GPU
  return atomicAdd(word, amount);
#else
  return __atomic_fetch_add(word, amount, __ATOMIC_RELAXED);
#endif
}

/// Stores `wanted` if the word is still `seen`. Otherwise updates `seen`, and returns false.
template <class Word>
POLYKOS_FUNCTION bool atomic_replace(Word* word, Word& seen, std::type_identity_t<Word> wanted) {
#if POLYKOS_ON_GPU
  const Word expected = seen;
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
