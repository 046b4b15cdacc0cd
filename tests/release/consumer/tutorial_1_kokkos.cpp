// The tutorial's start: a heated plate with cold edges, in plain Kokkos, for one GPU.
#include <Kokkos_Core.hpp>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <numbers>

using Index = std::int64_t;
using Field = Kokkos::View<double**>;
using Table = Kokkos::View<double*>;
using Cells = Kokkos::MDRangePolicy<Kokkos::Rank<2>, Kokkos::IndexType<Index>>;

constexpr int n = 25;
constexpr double tolerance = 1e-9;

void relax(const Field& in, const Field& out, const Table& heat) {
  Kokkos::parallel_for(
      "relax", Cells({1, 1}, {n - 1, n - 1}), KOKKOS_LAMBDA(Index i, Index j) {
        const double around = in(i - 1, j) + in(i + 1, j) + in(i, j - 1) + in(i, j + 1);
        out(i, j) = 0.25 * (around + heat(i) * heat(j));
      });
}

double largest_change(const Field& now, const Field& before) {
  double result = 0;
  Kokkos::parallel_reduce(
      "change", Cells({0, 0}, {n, n}),
      KOKKOS_LAMBDA(Index i, Index j, double& largest) {
        const double change = std::fabs(now(i, j) - before(i, j));
        if (change > largest) largest = change;
      },
      Kokkos::Max<double>(result));
  return result;
}

double total_heat(const Field& u) {
  double result = 0;
  Kokkos::parallel_reduce(
      "total", Cells({0, 0}, {n, n}),
      KOKKOS_LAMBDA(Index i, Index j, double& sum) { sum += u(i, j); }, result);
  return result;
}

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Field u("u", n, n);
  const Field v("v", n, n);
  const Table heating("heating", n);
  const auto profile = Kokkos::create_mirror_view(heating);
  for (int k = 0; k < n; ++k) profile(k) = std::sin(std::numbers::pi * k / (n - 1));
  Kokkos::deep_copy(heating, profile);

  int rounds = 0;
  do {
    relax(u, v, heating);
    relax(v, u, heating);
    ++rounds;
  } while (largest_change(u, v) > tolerance);

  std::printf("%d rounds, total %.17g\n", rounds, total_heat(u));
}
