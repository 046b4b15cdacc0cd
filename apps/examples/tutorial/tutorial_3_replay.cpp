// The tutorial's end: the loop of tutorial_2_devices.cpp is replayed, and stops on the devices.
#include <chrono>
#include <cmath>
#include <cstdio>
#include <numbers>

#include <polykos/io/array_io.hpp>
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

pk::Scalar<double> largest_change(const ConstPlate& now, const ConstPlate& before) {
  return pk::parallel_reduce(
      "change", Cells({0, 0}, {n, n}),
      KOKKOS_LAMBDA(int i, int j, double& largest) {
        const double change = std::fabs(now(i, j) - before(i, j));
        if (change > largest) largest = change;
      },
      pk::Max<double>{});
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

  const auto start = std::chrono::steady_clock::now();
  const pk::Index rounds = pk::repeat_until(pk::default_group(), 1'000'000, [&] {
    relax(u, v, heating);
    relax(v, u, heating);
    return largest_change(u, v) <= tolerance;
  });
  const double total = total_heat(u);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;

  std::printf("%d rounds, total %.17g\n", static_cast<int>(rounds), total);
  std::printf("{\"seconds\": %g, \"digest\": \"%a\"}\n", elapsed.count(), total);
  if (argc > 1) pk::io::write(argv[1], u);
}
