#pragma once

#include "baselines/everyday/problem.hpp"

// Kernels over particles, elements and the rows of matrices.
namespace pk::bench::everyday {

struct RowSums : Kernel {
  static constexpr const char* name = "row_sums";
  using Layout = Left;
  template <class Side>
  static void describe(Side& side) {
    constexpr int n = 1 << 20;
    const auto a = side.template input<double**>({n, 64});
    const auto sums = side.template output<double*>({n});
    const int columns = static_cast<int>(a.extent(1));
    side.template for_each<1>(
        {n}, 0, KOKKOS_LAMBDA(int i) {
          double sum = 0;
          for (int j = 0; j < columns; ++j) sum += a(i, j);
          sums(i) = sum;
        });
  }
};

struct AllPairs : Kernel {
  static constexpr const char* name = "all_pairs";
  template <class Side>
  static void describe(Side& side) {
    constexpr int n = 1 << 16;
    const auto x = side.template whole_input<float* [3]>({n, 3});
    const auto force = side.template output<float* [3]>({n, 3});
    side.template for_each<1>(
        {n}, 0, KOKKOS_LAMBDA(int i) {
          float sum[3] = {};
          for (int j = 0; j < n; ++j) {
            const float d[] = {x(j, 0) - x(i, 0), x(j, 1) - x(i, 1), x(j, 2) - x(i, 2)};
            const float inverse = Kokkos::rsqrt(d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + 1e-3F);
            for (int c = 0; c < 3; ++c) sum[c] += d[c] * inverse * inverse * inverse;
          }
          for (int c = 0; c < 3; ++c) force(i, c) = sum[c];
        });
  }
};

struct ParticlePush : Kernel {
  static constexpr const char* name = "particle_push";
  using Layout = Left;
  template <class Side>
  static void describe(Side& side) {
    constexpr int n = 1 << 25;
    const auto v = side.template input<double* [3]>({n, 3});
    const auto x = side.template output<double* [3]>({n, 3});
    side.template for_each<1>(
        {n}, 0, KOKKOS_LAMBDA(int i) {
          for (int c = 0; c < 3; ++c) x(i, c) += 0.01 * v(i, c);
        });
  }
};

struct NeighbourList : Kernel {
  static constexpr const char* name = "neighbour_list";
  using Layout = Left;
  template <class Side>
  static void describe(Side& side) {
    constexpr int n = 1 << 21;
    constexpr int most = 48;
    const auto x = side.template whole_input<double* [3]>({n, 3});
    const auto counts = side.template input<int*>({n}, {36, most});
    const auto neighbours = side.template input<int**>({n, most}, {1, 200, 1.0 / most, n});
    const auto force = side.template output<double* [3]>({n, 3});
    side.template for_each<1>(
        {n}, 0, KOKKOS_LAMBDA(int i) {
          double sum[3] = {};
          for (int k = 0; k < counts(i); ++k) {
            const int j = neighbours(i, k);
            const double d[] = {x(j, 0) - x(i, 0), x(j, 1) - x(i, 1), x(j, 2) - x(i, 2)};
            const double squared = d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + 0.5;
            if (squared > 1.5) continue;
            const double inverse = 1 / squared;
            const double cubed = inverse * inverse * inverse;
            for (int c = 0; c < 3; ++c) sum[c] += 48 * d[c] * cubed * (cubed - 0.5) * inverse;
          }
          for (int c = 0; c < 3; ++c) force(i, c) = sum[c];
        });
  }
};

struct CsrProduct : FlatKernel {
  static constexpr const char* name = "csr_product";
  template <class Side>
  static void describe(Side& side) {
    constexpr int n = 1 << 22;
    constexpr int each = 12;
    const auto starts = side.template whole_input<int*>({n + 1}, {0, 6, each});
    const auto columns = side.template whole_input<int*>({(n + 1) * each}, {0, 500, 1.0 / each, n});
    const auto entries = side.template whole_input<double*>({(n + 1) * each});
    const auto x = side.template whole_input<double*>({n});
    const auto y = side.template output<double*>({n});
    side.template for_each<1>(
        {n}, 0, KOKKOS_LAMBDA(int i) {
          double sum = 0;
          for (int k = starts(i); k < starts(i + 1); ++k) sum += entries(k) * x(columns(k));
          y(i) = sum;
        });
  }
};

struct RowTranspose : Kernel {
  static constexpr const char* name = "row_transpose";
  template <class Side>
  static void describe(Side& side) {
    constexpr int n = 1 << 16;
    const auto a = side.template input<double***>({n, 32, 32});
    const auto b = side.template output<double***>({n, 32, 32});
    side.template for_each<3>(
        {n, 32, 32}, 0, KOKKOS_LAMBDA(int e, int i, int j) { b(e, i, j) = a(e, j, i); });
  }
};

struct SmallProducts : Kernel {
  static constexpr const char* name = "small_products";
  using Layout = Left;
  template <class Side>
  static void describe(Side& side) {
    constexpr int n = 1 << 21;
    const auto a = side.template input<double* [4][4]>({n, 4, 4});
    const auto b = side.template input<double* [4][4]>({n, 4, 4}, {2, 3});
    const auto c = side.template output<double* [4][4]>({n, 4, 4});
    side.template for_each<1>(
        {n}, 0, KOKKOS_LAMBDA(int e) {
          for (int i = 0; i < 4; ++i) {
            for (int j = 0; j < 4; ++j) {
              double sum = 0;
              for (int k = 0; k < 4; ++k) sum += a(e, i, k) * b(e, k, j);
              c(e, i, j) = sum;
            }
          }
        });
  }
};

/// Keeps 96 doubles alive, which takes about 200 registers.
struct Reactions : Kernel {
  static constexpr const char* name = "reactions";
  using Layout = Left;
  template <class Side>
  static void describe(Side& side) {
    constexpr int n = 1 << 19;
    constexpr int species = 96;
    const auto before = side.template input<double* [species]>({n, species});
    const auto after = side.template output<double* [species]>({n, species});
    side.template for_each<1>(
        {n}, 0, KOKKOS_LAMBDA(int i) {
          double y[species];
          for (int s = 0; s < species; ++s) y[s] = before(i, s);
          for (int step = 0; step < 20; ++step) {
            for (int s = 0; s < species; ++s) {
              y[s] += 0.01 * (y[(s + 7) % species] - y[s] * y[(s + 31) % species]);
            }
          }
          for (int s = 0; s < species; ++s) after(i, s) = y[s];
        });
  }
};

/// A team differentiates one spectral element, which it first copies to scratch.
struct TeamScratch : Kernel {
  static constexpr const char* name = "team_scratch";
  template <class Side>
  static void describe(Side& side) {
    constexpr int n = 1 << 17;
    constexpr int points = 512;
    const auto u = side.template input<double**>({n, points});
    const auto v = side.template output<double**>({n, points});
    side.for_teams(
        n, Scratch::shmem_size(points), KOKKOS_LAMBDA(const Member& team) {
          const int e = team.league_rank();
          const Scratch copy(team.team_scratch(0), points);
          Kokkos::parallel_for(Kokkos::TeamThreadRange(team, +points),
                               [&](int p) { copy(p) = u(e, p); });
          team.team_barrier();
          Kokkos::parallel_for(Kokkos::TeamThreadRange(team, +points), [&](int p) {
            double sum = 0;
            for (int k = 0; k < 8; ++k) sum += (k - 3.4) * copy(p % 64 + 64 * k);
            v(e, p) = sum;
          });
        });
  }
};

struct TeamProduct : Kernel {
  static constexpr const char* name = "team_product";
  template <class Side>
  static void describe(Side& side) {
    constexpr int rows = 1 << 15;
    constexpr int columns = 4000;
    const auto a = side.template input<double**>({rows, columns});
    const auto x = side.template whole_input<double*>({columns});
    const auto y = side.template output<double*>({rows});
    side.for_teams(
        rows, 0, KOKKOS_LAMBDA(const Member& team) {
          const int i = team.league_rank();
          double total = 0;
          Kokkos::parallel_reduce(
              Kokkos::TeamThreadRange(team, +columns),
              [&](int j, double& sum) { sum += a(i, j) * x(j); }, total);
          Kokkos::single(Kokkos::PerTeam(team), [&] { y(i) = total; });
        });
  }
};

}  // namespace pk::bench::everyday
