// Heats a plate with cold edges until nothing changes, on any number of devices.
#include <cmath>
#include <cstdio>
#include <numbers>

#include <polykos/polykos.hpp>

using Plate = pk::Field<double**>;
using ConstPlate = pk::Field<const double**>;
using Line = pk::Field<double*>;
using Cells = Kokkos::MDRangePolicy<Kokkos::Rank<2>>;

constexpr int n = 25;
constexpr double tolerance = 1e-9;

void relax(const ConstPlate& in, const Plate& out, const Line& heat) {
  pk::exchange_halo(in);
  pk::parallel_for(
      "relax", Cells({1, 1}, {n - 1, n - 1}), KOKKOS_LAMBDA(int i, int j) {
        const double around = in(i - 1, j) + in(i + 1, j) + in(i, j - 1) + in(i, j + 1);
        out(i, j) = 0.25 * (around + heat(i) * heat(j));
      });
}

double largest_change(const ConstPlate& now, const ConstPlate& before) {
  double result = 0;
  pk::parallel_reduce(
      "change", Cells({0, 0}, {n, n}),
      KOKKOS_LAMBDA(int i, int j, double& largest) {
        const double change = std::fabs(now(i, j) - before(i, j));
        if (change > largest) largest = change;
      },
      Kokkos::Max<double>(result));
  return result;
}

double total_heat(const ConstPlate& u) {
  double result = 0;
  pk::parallel_reduce(
      "total", Cells({0, 0}, {n, n}), KOKKOS_LAMBDA(int i, int j, double& sum) { sum += u(i, j); },
      result);
  return result;
}

int main(int argc, char** argv) {
  const pk::Runtime runtime(argc, argv);
  const Plate u("u", n, n, pk::Halo{1});
  const Plate v("v", n, n, pk::Halo{1});
  const Line heating("heating", n, pk::Table{});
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
