#pragma once

#ifdef __CUDACC__
#define POLYKOS_FUNCTION __host__ __device__ __forceinline__
#define POLYKOS_OUTLINED_FUNCTION __host__ __device__ __noinline__ inline
#else
/// Marks code that kernels call, in headers that also compile without Kokkos.
#define POLYKOS_FUNCTION inline
/// The same, for a function of which a GPU must have only one compiled copy.
#define POLYKOS_OUTLINED_FUNCTION inline
#endif

#ifdef __CUDA_ARCH__
#define POLYKOS_ON_GPU 1
#define POLYKOS_PRAGMA(text) _Pragma(#text)
#define POLYKOS_UNROLL(count) POLYKOS_PRAGMA(unroll count)
#else
/// 1 while code is being compiled for the GPU, and 0 otherwise.
#define POLYKOS_ON_GPU 0
/// Unrolls the next loop on a GPU: so many times or, with no count, fully.
#define POLYKOS_UNROLL(count)
#endif

/// Goes before the calls of a user's kernel, which may take its indices as `int`.
#define POLYKOS_BEGIN_ANY_INDEX_TYPE                                                \
  _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wconversion\"") \
      _Pragma("GCC diagnostic ignored \"-Wsign-conversion\"")
/// Goes after those calls.
#define POLYKOS_END_ANY_INDEX_TYPE _Pragma("GCC diagnostic pop")

#if POLYKOS_ON_GPU || defined(POLYKOS_HOST_LANES)
#define POLYKOS_HAS_LANES 1
#else
/// 1 where code runs in teams of many lanes. Tests give the host some, as fibres.
#define POLYKOS_HAS_LANES 0
#endif

#if !POLYKOS_ON_GPU || defined(POLYKOS_GPU_CHECKS)
/// 1 where views check their indices: on simulated devices, and with POLYKOS_GPU_CHECKS.
#define POLYKOS_CHECKS_INDICES 1
#else
#define POLYKOS_CHECKS_INDICES 0
#endif

namespace pk::detail {

template <class T>
POLYKOS_FUNCTION constexpr T lesser(T a, T b) {
  return b < a ? b : a;
}

template <class T>
POLYKOS_FUNCTION constexpr T greater(T a, T b) {
  return a < b ? b : a;
}

}  // namespace pk::detail
