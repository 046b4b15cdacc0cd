// The tutorial's port: the kernels of tutorial_1_kokkos.cpp, unchanged, on any number of devices.
#include <cmath>
#include <cstdio>
#include <numbers>
#include <vector>

#include <polykos/polykos.hpp>

using pk::Index;
using Field = pk::Array<double, 2>;
using Table = pk::Replicated<double>;

constexpr int n = 25;
constexpr double tolerance = 1e-9;

void relax(const Field& from, const Field& to, const Table& heating) {
  pk::exchange_halo(from);
  const auto in = from.read_with_halo();
  const auto out = to.write();
  const auto heat = heating.read();
  pk::parallel_for(
      "relax", to.interior(), KOKKOS_LAMBDA(Index i, Index j) {
        const double around = in(i - 1, j) + in(i + 1, j) + in(i, j - 1) + in(i, j + 1);
        out(i, j) = 0.25 * (around + heat(i) * heat(j));
      });
}

pk::Scalar<double> largest_change(const Field& newer, const Field& older) {
  const auto now = newer.read();
  const auto before = older.read();
  return pk::parallel_reduce(
      "change", newer.range(),
      KOKKOS_LAMBDA(Index i, Index j, double& largest) {
        const double change = std::fabs(now(i, j) - before(i, j));
        if (change > largest) largest = change;
      },
      pk::Max<double>{});
}

pk::Scalar<double> total_heat(const Field& field) {
  const auto u = field.read();
  return pk::parallel_reduce(
      "total", field.range(), KOKKOS_LAMBDA(Index i, Index j, double& sum) { sum += u(i, j); },
      pk::Sum<double>{});
}

int main(int argc, char** argv) {
  const pk::Runtime runtime(argc, argv);
  const pk::Group gpus = runtime.devices();
  const Field u(gpus, "u", {n, n}, pk::Halo{1});
  const Field v(gpus, "v", {n, n}, pk::Halo{1});
  std::vector<double> profile(n);
  for (int k = 0; k < n; ++k) profile[k] = std::sin(std::numbers::pi * k / (n - 1));
  const Table heating(gpus, "heating", profile);

  int rounds = 0;
  do {
    relax(u, v, heating);
    relax(v, u, heating);
    ++rounds;
  } while (largest_change(u, v).value() > tolerance);

  std::printf("%d rounds, total %.17g\n", rounds, total_heat(u).value());
}
