// Prints the growth rate of the two-stream instability. Every digit is the same on any number of
// devices.
#include "two_stream.hpp"

#include <cstdio>

int main(int argc, char** argv) try {
  const pk::Runtime runtime(argc, argv);
  const pic::Simulation simulation(runtime.devices(), {});
  std::printf("growth rate %.17g, in theory %.5f\n", simulation.growth_rate(), 1 / std::sqrt(8.0));
} catch (const pk::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
