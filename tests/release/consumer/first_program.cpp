#include <cstdio>

#include <polykos/polykos.hpp>

int main(int argc, char** argv) {
  const pk::Runtime runtime(argc, argv);
  const pk::Group gpus = runtime.devices();  // every GPU, or --devices N
  const pk::Array<double> terms(gpus, "terms", 1'000'000);

  const auto term = terms.read_write();
  pk::parallel_for(
      "fill", terms.range(),
      KOKKOS_LAMBDA(pk::Index i) { term(i) = 1.0 / static_cast<double>(i + 1); });
  const auto sum = pk::parallel_reduce(
      "sum", terms.range(), KOKKOS_LAMBDA(pk::Index i, double& total) { total += term(i); },
      pk::Sum<double>{});
  std::printf("%.17g\n", sum.value());  // the same bits on any number of devices
}
