// Flow in a cavity with a sliding lid. It is built twice: on Polykos, and on Kokkos alone.
// Usage: example_cavity [cells on a side] [steps]
#include "cavity.hpp"

#include <cstdio>
#include <cstdlib>

int main(int argc, char** argv) {
  const THIS_WAY::run::Runtime runtime(argc, argv);
  const int cells = argc > 1 ? std::atoi(argv[1]) : 32;
  const int steps = argc > 2 ? std::atoi(argv[2]) : 20;
  if (cells < 2 || steps < 0) {
    std::fprintf(stderr, "give at least 2 cells on a side, and then a number of steps\n");
    return 2;
  }
  const THIS_WAY::Cavity cavity(cells);
  cavity.advance(steps);
  std::printf("time %g, energy %.17g, back flow %.17g\n", steps * cavity.time_step(),
              cavity.kinetic_energy(), cavity.back_flow());
}
