// A lattice rule with an integrand of one's own, written as a lambda.
#include <cstdio>

#include <polykos/lattice/integrator.hpp>

int main(int argc, char** argv) {
  const pk::Runtime runtime(argc, argv);
  // The Fibonacci lattice. pk::lattice::read_rule reads published rules for more dimensions.
  const pk::lattice::Rule rule{"Fibonacci", {1, 46368}, 75025};
  const auto product = KOKKOS_LAMBDA(const pk::lattice::Point& x) { return x[0] * x[1]; };
  const pk::lattice::Integrator integrator(runtime.devices(), rule, product,
                                           {.dimension = 2, .points = 75025, .shifts = 16});
  // The exact integral is 1 / 4.
  std::printf("%.17g\n", integrator.run().integral);
}
