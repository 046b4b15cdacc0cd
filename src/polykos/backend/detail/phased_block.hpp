#pragma once

#include <cstddef>
#include <vector>

#include <polykos/backend/detail/atomics.hpp>

namespace pk::detail {

/// A block of threads whose kernel is written as phases, with a barrier after each. A lane keeps
/// its `State` from one phase to the next. The host runs a phase for one lane after another, so it
/// follows the same logic as a GPU.
template <class State, int Lanes>
class PhasedBlock {
 public:
  /// `run_apart` has no barrier, for a phase that uses no shared memory.
  template <class Phase>
  POLYKOS_FUNCTION void run(const Phase& phase) {
    run_apart(phase);
    lanes::barrier();
  }

#if POLYKOS_ON_GPU
  POLYKOS_FUNCTION explicit PhasedBlock(int /*shared_bytes*/) {}
  POLYKOS_FUNCTION std::byte* shared() { return reinterpret_cast<std::byte*>(team_memory()); }

  template <class Phase>
  POLYKOS_FUNCTION void run_apart(const Phase& phase) {
    __builtin_assume(threadIdx.x < Lanes);
    phase(state_, static_cast<int>(threadIdx.x));
  }

 private:
  State state_;
#else
  explicit PhasedBlock(int shared_bytes) : shared_(shared_bytes / sizeof(Line) + 1) {}
  std::byte* shared() { return reinterpret_cast<std::byte*>(shared_.data()); }

  template <class Phase>
  void run_apart(const Phase& phase) {
    for (int lane = 0; lane < Lanes; ++lane) phase(states_[lane], lane);
  }

 private:
  struct alignas(64) Line {
    std::byte bytes[64];
  };
  std::vector<Line> shared_;
  std::vector<State> states_ = std::vector<State>(Lanes);
#endif
};

POLYKOS_FUNCTION unsigned atomic_bits(const unsigned* word) {
#if POLYKOS_ON_GPU
  return *static_cast<const volatile unsigned*>(word);
#else
  return __atomic_load_n(word, __ATOMIC_RELAXED);
#endif
}

POLYKOS_FUNCTION void atomic_set_bits(unsigned* word, unsigned bits) {
#if POLYKOS_ON_GPU
  atomicOr(word, bits);
#else
  __atomic_fetch_or(word, bits, __ATOMIC_RELAXED);
#endif
}

/// It looks first, since most callers have nothing new.
POLYKOS_FUNCTION void atomic_raise(AtomicWord* word, AtomicWord value) {
  AtomicWord seen = atomic_load(word);
#if POLYKOS_ON_GPU
  if (seen < value) atomicMax(word, value);
#else
  while (seen < value && !atomic_replace(word, seen, value)) continue;
#endif
}

}  // namespace pk::detail
