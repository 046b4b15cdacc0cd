#include <cstdio>

#include <polykos/polykos.hpp>

int main(int argc, char** argv) {
  const pk::Runtime runtime(argc, argv);  // every GPU, or --devices N
  const int n = 1'000'000;
  const pk::Field<double*> terms("terms", n);  // was a Kokkos::View<double*>
  pk::parallel_for(
      "fill", n, KOKKOS_LAMBDA(int i) { terms(i) = 1.0 / (i + 1); });

  const pk::Field<const double*> term = terms;
  double sum = 0;
  pk::parallel_reduce(
      "sum", n, KOKKOS_LAMBDA(int i, double& total) { total += term(i); }, sum);
  std::printf("%.17g\n", sum);  // the same bits on any number of devices
}
