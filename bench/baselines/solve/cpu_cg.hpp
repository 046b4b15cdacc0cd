#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include <polykos/io/sparse.hpp>

namespace pk::bench {

/// Jacobi-preconditioned CG on one CPU core, for b = A * ones and up to 65536 rows. The unknowns
/// are sorted by their rows' lengths and the matrix is cut into slices of eight rows, so that every
/// loop is vectorised and no branch depends on a row. It keeps its memory from system to system.
class CpuCg {
 public:
  static constexpr int width = 8;
  template <class T>
  struct alignas(width * sizeof(T)) Slice : std::array<T, width> {};

  /// Throws unless it converges.
  std::vector<double> solve(const io::CsrMatrix& matrix, double rtol);

 private:
  void arrange(const io::CsrMatrix& matrix);
  bool iterate(double rtol);

  /// Where each unknown went.
  std::vector<std::uint16_t> places_;
  std::vector<int> slice_ends_;
  std::vector<Slice<std::uint16_t>> columns_;
  std::vector<Slice<double>> values_;
  std::vector<Slice<double>> inverse_diagonal_, x_, r_, p_, q_;
};

}  // namespace pk::bench
