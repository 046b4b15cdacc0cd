#pragma once

#include <type_traits>

#include <polykos/support/portability.hpp>

// Each returns its argument, and costs no instruction.
namespace pk::detail {

/// The same value, whose origin nvcc cannot see. Otherwise it may compute it again for each use.
POLYKOS_FUNCTION int computed_once(int value) {
#if POLYKOS_ON_GPU
  asm("" : "+r"(value));
#endif
  return value;
}

/// For an address in the device's main memory.
template <class T>
POLYKOS_FUNCTION T* computed_once(T* address) {
#if POLYKOS_ON_GPU
  asm("" : "+l"(address));
  __builtin_assume(__isGlobal(address));
#endif
  return address;
}

/// nvcc takes a number that two copies of some code read for two numbers. It then contracts each
/// copy as it would that code alone.
template <class T>
POLYKOS_FUNCTION T apart(T value, [[maybe_unused]] int copy) {
#if POLYKOS_ON_GPU
  if constexpr (std::is_same_v<T, double>) asm("" : "+d"(value) : "r"(copy));
  if constexpr (std::is_same_v<T, float>) asm("" : "+f"(value) : "r"(copy));
#endif
  return value;
}

}  // namespace pk::detail
