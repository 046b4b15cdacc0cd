#pragma once

#include <algorithm>
#include <cmath>

#include "multigrid.hpp"

namespace THIS_WAY {

/// Incompressible flow in a square whose lid slides, at a Reynolds number of 100, by projection on
/// a staggered grid. Cell (i, j) has u(i, j) on its right face and v(i, j) on its upper one.
class Cavity {
 public:
  static constexpr double viscosity = 0.01;

  explicit Cavity(int cells)
      : n_(cells),
        dt_(std::min(0.2 / n_ / n_ / viscosity, 0.25 / n_)),
        pressure_(n_),
        u_("u", n_ + 1, n_ + 2 AND_ON_POLYKOS(pk::Halo{1})),
        v_("v", n_ + 2, n_ + 1 AND_ON_POLYKOS(pk::Halo{1})),
        u_guess_("u guess", n_ + 1, n_ + 2 AND_ON_POLYKOS(pk::Halo{1})),
        v_guess_("v guess", n_ + 2, n_ + 1) {}

  double time_step() const { return dt_; }

  void advance(int steps) const {
    run::repeat_steps(steps, [this] {
      fill_walls();
      predict();
      find_divergence();
      pressure_.cycle();
      project();
    });
  }

  void fill_walls() const {
    const int n = n_;
    const Grid u = u_;
    const Grid v = v_;
    run::parallel_for(
        "floor and lid", n + 1, KOKKOS_LAMBDA(int i) {
          u(i, 0) = -u(i, 1);
          u(i, n + 1) = 2 - u(i, n);
        });
    // Its index is not a row.
    run::parallel_for(
        "side walls", run::everywhere(n + 1), KOKKOS_LAMBDA(int j) {
          v(0, j) = -v(1, j);
          v(n + 1, j) = -v(n, j);
        });
    run::exchange_halo(u, v);
  }

  void predict() const {
    const int n = n_;
    const double dt = dt_;
    const ConstGrid u = u_;
    const ConstGrid v = v_;
    const Grid u_guess = u_guess_;
    const Grid v_guess = v_guess_;
    run::parallel_for(
        "predict", Cells({1, 1}, {n + 1, n + 1}), KOKKOS_LAMBDA(int i, int j) {
          if (i < n) {
            const double across = 0.25 * (v(i, j) + v(i + 1, j) + v(i, j - 1) + v(i + 1, j - 1));
            u_guess(i, j) = u(i, j) + dt * rate(u, i, j, u(i, j), across, n);
          }
          if (j < n) {
            const double along = 0.25 * (u(i, j) + u(i, j + 1) + u(i - 1, j) + u(i - 1, j + 1));
            v_guess(i, j) = v(i, j) + dt * rate(v, i, j, along, v(i, j), n);
          }
        });
    run::exchange_halo(u_guess);
  }

  void find_divergence() const {
    const double scale = n_ / dt_;
    const ConstGrid u = u_guess_;
    const ConstGrid v = v_guess_;
    const Grid f = pressure_.finest().source;
    run::parallel_for(
        "divergence", Cells({1, 1}, {n_ + 1, n_ + 1}), KOKKOS_LAMBDA(int i, int j) {
          f(i, j) = scale * (u(i, j) - u(i - 1, j) + v(i, j) - v(i, j - 1));
        });
  }

  void project() const {
    const int n = n_;
    const double scale = dt_ * n_;
    const ConstGrid p = pressure_.finest().solution;
    const ConstGrid u_guess = u_guess_;
    const ConstGrid v_guess = v_guess_;
    const Grid u = u_;
    const Grid v = v_;
    run::parallel_for(
        "project", Cells({1, 1}, {n + 1, n + 1}), KOKKOS_LAMBDA(int i, int j) {
          if (i < n) u(i, j) = u_guess(i, j) - scale * (p(i + 1, j) - p(i, j));
          if (j < n) v(i, j) = v_guess(i, j) - scale * (p(i, j + 1) - p(i, j));
        });
  }

  double kinetic_energy() const {
    const ConstGrid u = u_;
    const ConstGrid v = v_;
    double sum = 0;
    run::parallel_reduce(
        "energy", Cells({1, 1}, {n_ + 1, n_ + 1}),
        KOKKOS_LAMBDA(int i, int j, double& own) { own += u(i, j) * u(i, j) + v(i, j) * v(i, j); },
        sum);
    return 0.5 * sum / n_ / n_;
  }

  /// The strongest backward flow on the vertical line through the centre.
  double back_flow() const {
    const int middle = n_ / 2;
    const ConstGrid u = u_;
    double least = 0;
    run::parallel_reduce(
        "back flow", run::on_row(middle, Kokkos::RangePolicy<>(1, n_ + 1)),
        KOKKOS_LAMBDA(int j, double& own) { own = std::fmin(own, u(middle, j)); },
        Kokkos::Min<double>(least));
    return least;
  }

  /// How fast friction and the flow (along, across) change a velocity.
  KOKKOS_INLINE_FUNCTION static double rate(const ConstGrid& w, int i, int j, double along,
                                            double across, int n) {
    const double around = w(i + 1, j) + w(i - 1, j) + w(i, j + 1) + w(i, j - 1);
    const double carried =
        along * (w(i + 1, j) - w(i - 1, j)) + across * (w(i, j + 1) - w(i, j - 1));
    return viscosity * (around - 4 * w(i, j)) * n * n - 0.5 * carried * n;
  }

 private:
  int n_;
  double dt_;
  Multigrid pressure_;
  Grid u_;
  Grid v_;
  Grid u_guess_;
  Grid v_guess_;
};

}  // namespace THIS_WAY
