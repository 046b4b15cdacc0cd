#pragma once

#include <cstdint>
#include <filesystem>

// Many sparse systems A x = b, with b = A * ones, from one HDF5 file to another.
namespace pk::bench {

inline constexpr double solve_rtol = 1e-8;

/// Writes `count` symmetric positive definite matrices as CSR groups, with n from 100 to 4000 in a
/// scrambled order. Each takes about 500 iterations of Jacobi-preconditioned CG.
void write_small_systems(const std::filesystem::path& file, int count = 2000);

/// Writes `count` five-point matrices of n = side^2. Each takes a few hundred iterations.
void write_large_systems(const std::filesystem::path& file, int count = 16, int side = 1000);

/// The largest |b - A x| / |b| over every `stride`-th system of `input`, computed on the host with
/// x from `/<name>/x` in `output`. A NaN gives infinity, and a missing solution throws.
double worst_residual(const std::filesystem::path& input, const std::filesystem::path& output,
                      int stride = 1);

struct SolveTally {
  int systems = 0;
  std::int64_t iterations = 0;
  /// Without making the handles, or opening and closing the files. Only this part may be scaled by
  /// the stride.
  double seconds = 0;
};

/// The naive solver. Each thread takes the next system, reads it, solves it with cuSPARSE and
/// cuBLAS on its own stream, and writes x. Scalars come to the host, and copies block.
///
/// One run on all the small systems takes about a minute, which is too slow to repeat for each
/// number of threads. So it can solve every `stride`-th system only, which is a fair sample of the
/// sizes. Threads share the first `gpus` GPUs round-robin.
SolveTally naive_solve(const std::filesystem::path& input, const std::filesystem::path& output,
                       int threads, int stride = 1, int gpus = 1);

}  // namespace pk::bench
