// A weighted histogram with Kokkos's usual atomic_add, and the same bits on every run.
#include <cstdio>

#include <polykos/polykos.hpp>

int main(int argc, char** argv) {
  const pk::Runtime runtime(argc, argv);
  const pk::Group gpus = runtime.devices();
  constexpr int bins = 16;
  const pk::Array<double> samples(gpus, "samples", 100'000);
  const pk::Array<double> weights(gpus, "weights", 100'000);
  const pk::Replicated<double> histogram(gpus, "histogram", bins);

  const auto x = samples.read_write();
  const auto w = weights.read_write();
  pk::parallel_for(
      "make samples", samples.range(), KOKKOS_LAMBDA(pk::Index i) {
        x(i) = static_cast<double>(i * i % 1009) / 1009;
        w(i) = 1.0 / static_cast<double>(i + 1);
      });

  const auto count = histogram.add();
  pk::scatter_add(
      "fill", samples.range(), KOKKOS_LAMBDA(pk::Index i) {
        const int bin = static_cast<int>(x(i) * bins);
        Kokkos::atomic_add(&count(bin), w(i));
      });

  for (const double total : pk::to_vector(histogram)) std::printf("%.17g\n", total);
}
