// Lloyd's k-means, with a reduction to an array whose length is known only at run time.
#include <cstdio>
#include <vector>

#include <polykos/polykos.hpp>

using Coordinates = Kokkos::View<const double*, Kokkos::LayoutStride, pk::MemorySpace>;

KOKKOS_INLINE_FUNCTION double squared_distance(const Coordinates& a, const Coordinates& b) {
  double sum = 0;
  for (int d = 0; d < a.extent_int(0); ++d) sum += (a(d) - b(d)) * (a(d) - b(d));
  return sum;
}

int main(int argc, char** argv) {
  const pk::Runtime runtime(argc, argv);
  const pk::Group gpus = runtime.devices();
  const std::vector<double> start{0.1, 0.1, 0.9, 0.2, 0.5, 0.8, 0.2, 0.6, 0.7, 0.5};
  const int clusters = static_cast<int>(start.size()) / 2;
  const pk::Array<double, 2> points(gpus, "points", {3000, 2});
  const pk::Replicated<double> centres(gpus, "centres", start);
  // For each cluster: the sum of x, the sum of y, and the count.
  const pk::Replicated<double> totals(gpus, "totals", 3 * clusters);

  const auto fill = points.write();
  pk::parallel_for(
      "make points", points.range(), KOKKOS_LAMBDA(pk::Index i, pk::Index d) {
        fill(i, d) = static_cast<double>(i * i * (d == 0 ? 17 : i) % 1009) / 1009;
      });

  const auto point = points.read();
  const auto centre = centres.read();
  const auto new_centre = centres.write();
  const auto total = totals.read();
  pk::repeat(gpus, 10, [&] {
    pk::parallel_reduce(
        "assign", pk::range(gpus, points.extent()),
        KOKKOS_LAMBDA(pk::Index i, double sums[]) {
          const auto here = Kokkos::subview(point, i, Kokkos::ALL);
          int nearest = 0;
          double least = 0;
          for (int k = 0; k < clusters; ++k) {
            const double distance = squared_distance(
                here, Kokkos::subview(centre, Kokkos::make_pair(2 * k, 2 * k + 2)));
            if (k > 0 && distance >= least) continue;
            nearest = k;
            least = distance;
          }
          sums[3 * nearest] += here(0);
          sums[3 * nearest + 1] += here(1);
          sums[3 * nearest + 2] += 1;
        },
        totals);
    pk::parallel_for(
        "move centres", centres.range(), KOKKOS_LAMBDA(pk::Index j) {
          const double members = total(j / 2 * 3 + 2);
          if (members > 0) new_centre(j) = total(j / 2 * 3 + j % 2) / members;
        });
  });

  for (const double coordinate : pk::to_vector(centres)) std::printf("%.17g\n", coordinate);
}
