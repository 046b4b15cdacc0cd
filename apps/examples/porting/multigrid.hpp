#pragma once

#include <string>
#include <vector>

#include "two_ways.hpp"

namespace THIS_WAY {

using Grid = run::Field<double**>;
using ConstGrid = run::Field<const double**>;
using Cells = Kokkos::MDRangePolicy<Kokkos::Rank<2>>;

/// V-cycles for Poisson's equation on a unit square whose walls nothing crosses. The values are at
/// the centres of the cells 1 to n.
class Multigrid {
 public:
  struct Level {
    int n = 0;
    Grid solution;
    Grid source;
    Grid residual;
  };

  explicit Multigrid(int cells) {
    for (int n = cells; levels_.empty() || levels_.back().n % 2 == 0; n /= 2) {
      const std::string size = " " + std::to_string(n);
      // A coarse row's two fine rows may both lie beyond a cut.
      levels_.push_back({n, Grid("solution" + size, n + 2, n + 2 AND_ON_POLYKOS(pk::Halo{1})),
                         Grid("source" + size, n + 2, n + 2),
                         Grid("residual" + size, n + 2, n + 2 AND_ON_POLYKOS(pk::Halo{2}))});
      if (n <= 2) break;
    }
  }

  const Level& finest() const { return levels_.front(); }

  /// The solution's halo is fresh before and after.
  void cycle(std::size_t depth = 0) const {
    const Level& level = levels_[depth];
    smooth(level);
    if (depth + 1 < levels_.size()) {
      find_residual(level);
      restrict_residual(level, levels_[depth + 1]);
      cycle(depth + 1);
      correct(level, levels_[depth + 1]);
    }
    smooth(level);
  }

  /// The sum over a cell's neighbours of their difference from it. Walls are no neighbours.
  KOKKOS_INLINE_FUNCTION static double differences(const ConstGrid& p, int i, int j, int n) {
    const double centre = p(i, j);
    return (i > 1 ? p(i - 1, j) - centre : 0) + (i < n ? p(i + 1, j) - centre : 0) +
           (j > 1 ? p(i, j - 1) - centre : 0) + (j < n ? p(i, j + 1) - centre : 0);
  }

  /// Red-black Gauss-Seidel: each kernel reads other rows of the field that it writes.
  static void smooth(const Level& level) {
    const int n = level.n;
    const double area = 1.0 / n / n;
    const Grid p = level.solution;
    const ConstGrid f = level.source;
    for (int sweep = 0; sweep < 4; ++sweep) {
      run::parallel_for(
          "smooth", Cells({1, 1}, {n + 1, n + 1}), KOKKOS_LAMBDA(int i, int j) {
            if ((i + j + sweep) % 2 != 0) return;
            const int neighbours = int{i > 1} + int{i < n} + int{j > 1} + int{j < n};
            p(i, j) += (differences(p, i, j, n) - area * f(i, j)) / neighbours;
          });
      run::exchange_halo(p);
    }
  }

  static void find_residual(const Level& level) {
    const int n = level.n;
    const ConstGrid p = level.solution;
    const ConstGrid f = level.source;
    const Grid r = level.residual;
    run::parallel_for(
        "residual", Cells({1, 1}, {n + 1, n + 1}),
        KOKKOS_LAMBDA(int i, int j) { r(i, j) = f(i, j) - differences(p, i, j, n) * n * n; });
    run::exchange_halo(r);
  }

  static void restrict_residual(const Level& fine, const Level& coarse) {
    const ConstGrid r = fine.residual;
    const Grid f = coarse.source;
    const Grid p = coarse.solution;
    run::parallel_for(
        "restrict", Cells({1, 1}, {coarse.n + 1, coarse.n + 1}), KOKKOS_LAMBDA(int i, int j) {
          f(i, j) = 0.25 * (r(2 * i - 1, 2 * j - 1) + r(2 * i, 2 * j - 1) + r(2 * i - 1, 2 * j) +
                            r(2 * i, 2 * j));
          p(i, j) = 0;
        });
    run::exchange_halo(p);
  }

  static void correct(const Level& fine, const Level& coarse) {
    const Grid p = fine.solution;
    const ConstGrid error = coarse.solution;
    run::parallel_for(
        "correct", Cells({1, 1}, {fine.n + 1, fine.n + 1}),
        KOKKOS_LAMBDA(int i, int j) { p(i, j) += error((i + 1) / 2, (j + 1) / 2); });
    run::exchange_halo(p);
  }

 private:
  std::vector<Level> levels_;
};

}  // namespace THIS_WAY
