#pragma once

#include <cstddef>
#include <cstring>
#include <type_traits>

#include <polykos/support/portability.hpp>

namespace pk::detail {

/// Loads a value that no thread of this kernel writes. On a GPU the compiler may then move the
/// load above stores, which is what lets several be in flight for each thread.
template <class T>
POLYKOS_FUNCTION T load_read_only(const T* address) {
#if POLYKOS_ON_GPU
  if constexpr (std::is_arithmetic_v<T> && !std::is_same_v<T, bool>) {
    return __ldg(address);
  } else if constexpr (alignof(T) >= 4) {
    using Word =
        std::conditional_t<alignof(T) >= 16, uint4,
                           std::conditional_t<alignof(T) >= 8, unsigned long long, unsigned>>;
    Word words[sizeof(T) / sizeof(Word)];
#pragma unroll
    for (unsigned k = 0; k < sizeof(T) / sizeof(Word); ++k) {
      words[k] = __ldg(reinterpret_cast<const Word*>(address) + k);
    }
    T value;
    memcpy(&value, words, sizeof(T));
    return value;
  } else {
    return *address;
  }
#else
  return *address;
#endif
}

// A view has two ways to load, which give the same values. nvcc optimises a plain load like any
// other, and mostly finds it to be read-only, but never in a kernel that has barriers. The load
// above is always read-only, but nvcc unrolls no loop around it, which halves a sparse product's
// speed. A view cannot be told which kernel it is in, so the kernel tells the compiler what a view
// will find in a register that nothing else reads, and only one way is compiled.

/// False, unless a kernel has called `choose_marked_loads`. A kernel that returns if it is true
/// gets plain loads alone.
POLYKOS_FUNCTION bool marks_loads() {
#if POLYKOS_ON_GPU
  return gridDim.z != 1;
#else
  return false;
#endif
}

/// The same register says whether fields must test each row. Only a kernel that is launched with
/// this many layers of blocks keeps that test.
inline constexpr unsigned masked_layers = 2;

POLYKOS_FUNCTION bool masks_rows() {
#if POLYKOS_ON_GPU
  return gridDim.z == masked_layers;
#else
  return false;
#endif
}

POLYKOS_FUNCTION void choose_marked_loads() {
#if POLYKOS_ON_GPU
  __builtin_assume(marks_loads());
  __builtin_assume(!masks_rows());
#endif
}

/// nvcc heeds `__restrict__` only outside any inner block.
template <class T>
POLYKOS_FUNCTION T load_plainly(const T* origin, std::ptrdiff_t offset) {
  const T* __restrict__ restricted = origin;
  return restricted[offset];
}

template <class T>
POLYKOS_FUNCTION T load_element(const T* origin, std::ptrdiff_t offset) {
  if constexpr (std::is_arithmetic_v<T>) {
    if (!marks_loads()) return load_plainly(origin, offset);
  }
  return load_read_only(origin + offset);
}

/// Calls `step` so many times. In a loop that it unrolls itself, nvcc forgets which loads are
/// read-only.
template <int Count, class Step>
POLYKOS_FUNCTION void write_out(const Step& step) {
  if constexpr (Count > 0) {
    step();
    write_out<Count - 1>(step);
  }
}

}  // namespace pk::detail
