#pragma once

#include "baselines/everyday/problem.hpp"

// Kernels over structured grids.
namespace pk::bench::everyday {

struct Star7 : Kernel {
  static constexpr const char* name = "star7";
  template <class Side>
  static void describe(Side& side) {
    constexpr int n = 512;
    const auto u = side.template input<double***>({n, n, n}, {}, 1);
    const auto v = side.template output<double***>({n, n, n});
    side.template for_each<3>(
        {n, n, n}, 1, KOKKOS_LAMBDA(int i, int j, int k) {
          v(i, j, k) = 0.4 * u(i, j, k) + 0.1 * (u(i - 1, j, k) + u(i + 1, j, k) + u(i, j - 1, k) +
                                                 u(i, j + 1, k) + u(i, j, k - 1) + u(i, j, k + 1));
        });
  }
};

struct Star25 : Kernel {
  static constexpr const char* name = "star25";
  template <class Side>
  static void describe(Side& side) {
    constexpr int n = 512;
    const auto u = side.template input<double***>({n, n, n}, {}, 4);
    const auto v = side.template output<double***>({n, n, n});
    side.template for_each<3>(
        {n, n, n}, 4, KOKKOS_LAMBDA(int i, int j, int k) {
          const double weights[] = {-205.0 / 24, 8.0 / 5, -1.0 / 5, 8.0 / 315, -1.0 / 560};
          double sum = weights[0] * u(i, j, k);
          for (int d = 1; d <= 4; ++d) {
            sum += weights[d] * (u(i - d, j, k) + u(i + d, j, k) + u(i, j - d, k) + u(i, j + d, k) +
                                 u(i, j, k - d) + u(i, j, k + d));
          }
          v(i, j, k) = sum;
        });
  }
};

struct Blur : Kernel {
  static constexpr const char* name = "blur";
  template <class Side>
  static void describe(Side& side) {
    constexpr int n = 10000;
    const auto u = side.template input<float**>({n, n}, {}, 1);
    const auto v = side.template output<float**>({n, n});
    side.template for_each<2>(
        {n, n}, 1, KOKKOS_LAMBDA(int i, int j) {
          float sum = 0;
          for (int a = -1; a <= 1; ++a) {
            for (int b = -1; b <= 1; ++b) sum += u(i + a, j + b);
          }
          v(i, j) = sum * (1.0F / 9);
        });
  }
};

struct SumOfCube : Kernel {
  static constexpr const char* name = "sum3d";
  template <class Side>
  static void describe(Side& side) {
    constexpr int n = 512;
    const auto u = side.template input<double***>({n, n, n});
    side.template sum<3>(
        {n, n, n}, KOKKOS_LAMBDA(int i, int j, int k, double& sum) { sum += u(i, j, k); });
  }
};

struct LatticeBoltzmann : Kernel {
  static constexpr const char* name = "lattice_boltzmann";
  using Layout = Left;
  static constexpr int split = 1;
  template <class Side>
  static void describe(Side& side) {
    constexpr int n = 4096;
    const auto f = side.template input<double** [9]>({n, n, 9}, {}, 1);
    const auto g = side.template output<double** [9]>({n, n, 9});
    side.template for_each<2>(
        {n, n}, 1, KOKKOS_LAMBDA(int i, int j) {
          const int cx[] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
          const int cy[] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
          double arrived[9];
          double density = 0;
          double ux = 0;
          double uy = 0;
          for (int q = 0; q < 9; ++q) {
            arrived[q] = f(i - cx[q], j - cy[q], q);
            density += arrived[q];
            ux += cx[q] * arrived[q];
            uy += cy[q] * arrived[q];
          }
          ux /= density;
          uy /= density;
          for (int q = 0; q < 9; ++q) {
            const double weight = q == 0 ? 4.0 / 9 : q < 5 ? 1.0 / 9 : 1.0 / 36;
            const double along = 3 * (cx[q] * ux + cy[q] * uy);
            const double rest =
                weight * density * (1 + along + 0.5 * along * along - 1.5 * (ux * ux + uy * uy));
            g(i, j, q) = arrived[q] + 1.2 * (rest - arrived[q]);
          }
        });
  }
};

KOKKOS_INLINE_FUNCTION double weno_face(double a, double b, double c, double d, double e) {
  const auto weight = [](double ideal, double curve, double slope) {
    const double roughness = 1e-6 + 13.0 / 12 * curve * curve + 0.25 * slope * slope;
    return ideal / (roughness * roughness);
  };
  const double left = weight(0.1, a - 2 * b + c, a - 4 * b + 3 * c);
  const double middle = weight(0.6, b - 2 * c + d, b - d);
  const double right = weight(0.3, c - 2 * d + e, 3 * c - 4 * d + e);
  return (left * (2 * a - 7 * b + 11 * c) + middle * (5 * c + 2 * d - b) +
          right * (2 * c + 5 * d - e)) /
         (6 * (left + middle + right));
}

struct Weno5 : Kernel {
  static constexpr const char* name = "weno5";
  template <class Side>
  static void describe(Side& side) {
    constexpr int n = 4096;
    const auto u = side.template input<double**>({n, n}, {}, 3);
    const auto v = side.template output<double**>({n, n});
    side.template for_each<2>(
        {n, n}, 3, KOKKOS_LAMBDA(int i, int j) {
          double change = 0;
          for (int back = 0; back < 2; ++back) {
            const int a = i - back;
            const int b = j - back;
            const double flux =
                weno_face(u(a - 2, j), u(a - 1, j), u(a, j), u(a + 1, j), u(a + 2, j)) +
                weno_face(u(i, b - 2), u(i, b - 1), u(i, b), u(i, b + 1), u(i, b + 2));
            change += back == 0 ? flux : -flux;
          }
          v(i, j) = u(i, j) - 0.1 * change;
        });
  }
};

struct EscapeTime : Kernel {
  static constexpr const char* name = "escape_time";
  static constexpr bool is_even = false;
  template <class Side>
  static void describe(Side& side) {
    constexpr int n = 4096;
    const auto steps = side.template output<int**>({n, n});
    side.template for_each<2>(
        {n, n}, 0, KOKKOS_LAMBDA(int i, int j) {
          const double real = -2 + 3.0 * j / n;
          const double imaginary = -1.5 + 3.0 * i / n;
          double x = 0;
          double y = 0;
          int step = 0;
          for (; step < 256 && x * x + y * y < 4; ++step) {
            const double next = x * x - y * y + real;
            y = 2 * x * y + imaginary;
            x = next;
          }
          steps(i, j) = step;
        });
  }
};

/// Adds Rusanov's flux of the Euler equations through one face.
KOKKOS_INLINE_FUNCTION void add_flux(const double (&own)[4], const double (&other)[4], int axis,
                                     double outward, double (&change)[4]) {
  double speed = 0;
  for (int which = 0; which < 2; ++which) {
    const double(&q)[4] = which == 0 ? own : other;
    const double inverse = 1 / q[0];
    const double velocity = q[axis] * inverse;
    const double pressure = 0.4 * Kokkos::fabs(q[3] - 0.5 * (q[1] * q[1] + q[2] * q[2]) * inverse);
    speed = Kokkos::fmax(speed, Kokkos::fabs(velocity) + Kokkos::sqrt(1.4 * pressure * inverse));
    for (int c = 0; c < 4; ++c) change[c] += 0.5 * outward * velocity * q[c];
    change[axis] += 0.5 * outward * pressure;
    change[3] += 0.5 * outward * velocity * pressure;
  }
  for (int c = 0; c < 4; ++c) change[c] -= 0.5 * speed * (other[c] - own[c]);
}

struct FiniteVolume : Kernel {
  static constexpr const char* name = "finite_volume";
  using Layout = Left;
  static constexpr int split = 1;
  template <class Side>
  static void describe(Side& side) {
    constexpr int n = 4096;
    const auto q = side.template input<double** [4]>({n, n, 4}, {}, 1);
    const auto next = side.template output<double** [4]>({n, n, 4});
    side.template for_each<2>(
        {n, n}, 1, KOKKOS_LAMBDA(int i, int j) {
          double own[4];
          double other[4];
          double change[4] = {};
          for (int c = 0; c < 4; ++c) own[c] = q(i, j, c);
          for (int step = -1; step <= 1; step += 2) {
            for (int c = 0; c < 4; ++c) other[c] = q(i + step, j, c);
            add_flux(own, other, 1, step, change);
            for (int c = 0; c < 4; ++c) other[c] = q(i, j + step, c);
            add_flux(own, other, 2, step, change);
          }
          for (int c = 0; c < 4; ++c) next(i, j, c) = own[c] - 0.01 * change[c];
        });
  }
};

struct Tracers : Kernel {
  static constexpr const char* name = "tracers";
  template <class Side>
  static void describe(Side& side) {
    const Sizes<4> sizes{256, 200, 100, 10};
    const auto wind = side.template input<double***>({256, 200, 100});
    const auto c = side.template input<double****>(sizes, {}, 1);
    const auto next = side.template output<double****>(sizes);
    side.template for_each<4>(
        sizes, 0, KOKKOS_LAMBDA(int i, int j, int k, int t) {
          const double upwind = i > 0 ? c(i - 1, j, k, t) : 0;
          next(i, j, k, t) = c(i, j, k, t) - 0.1 * wind(i, j, k) * (c(i, j, k, t) - upwind);
        });
  }
};

/// The forward sweep of a tridiagonal solve, down each column of an atmosphere.
struct ColumnSweep : Kernel {
  static constexpr const char* name = "column_sweep";
  using Layout = Left;
  static constexpr int split = 1;
  template <class Side>
  static void describe(Side& side) {
    constexpr int n = 1024;
    constexpr int levels = 60;
    const auto source = side.template input<double***>({n, n, levels});
    const auto swept = side.template output<double***>({n, n, levels});
    side.template for_each<2>(
        {n, n}, 0, KOKKOS_LAMBDA(int i, int j) {
          double upper = 0;
          double value = 0;
          for (int k = 0; k < levels; ++k) {
            const double pivot = 1 / (3 + source(i, j, k) - upper);
            upper = pivot;
            value = (source(i, j, k) + value) * pivot;
            swept(i, j, k) = value;
          }
        });
  }
};

}  // namespace pk::bench::everyday
