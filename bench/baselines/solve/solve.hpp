#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <vector>

#include <polykos/io/sparse.hpp>

// Many sparse systems A x = b, with b = A * ones, in memory or from one HDF5 file to another.
namespace pk::bench {

inline constexpr double solve_rtol = 1e-8;

using Matrices = std::vector<std::shared_ptr<const io::CsrMatrix>>;
using Solutions = std::vector<std::vector<double>>;

/// Symmetric positive definite matrices, with n from 100 to 4000 in a scrambled order. By turns
/// they are pentadiagonal, and from a mesh of triangles whose nodes are numbered at random. They
/// take some hundreds of iterations of Jacobi-preconditioned CG.
Matrices small_systems(int count);
/// Writes those as CSR groups.
void write_small_systems(const std::filesystem::path& file, int count);

/// Writes `count` five-point matrices of n = side^2. Each takes a few hundred iterations.
void write_large_systems(const std::filesystem::path& file, int count = 16, int side = 1000);

/// The largest |b - A x| / |b|, computed on the host. A NaN gives infinity, and a missing solution
/// throws. In `output`, x is `/<name>/x`.
double worst_residual(const Matrices& matrices, const Solutions& solutions);
double worst_residual(const std::filesystem::path& input, const std::filesystem::path& output);

struct SolveTally {
  int systems = 0;
  std::int64_t iterations = 0;
  /// Without making the handles, or opening and closing the files.
  double seconds = 0;
  /// Opening and closing the files.
  double file_seconds = 0;
};

/// The naive solver. Each thread takes the next system, reads it, solves it with cuSPARSE and
/// cuBLAS on its own stream, and writes x. Scalars come to the host, and copies block. Threads
/// share the first `gpus` GPUs round-robin.
SolveTally naive_solve(const std::filesystem::path& input, const std::filesystem::path& output,
                       int threads, int gpus = 1);

/// A thread on each of the host's cores takes the next number below `count`, and calls `work`.
void on_all_cores(std::size_t count, const std::function<void(std::size_t)>& work);

/// Each core takes the next system, and solves it with CpuCg.
void cpu_solve(const Matrices& matrices, Solutions& solutions);
/// Each thread also reads its system and writes x, while the others solve.
void cpu_solve(const std::filesystem::path& input, const std::filesystem::path& output);

}  // namespace pk::bench
