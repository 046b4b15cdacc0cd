// Melts a crystal of 864 atoms, and prints the energy of each. Every digit is the same on any
// number of devices. Name a checkpoint file, and a run that was stopped goes on, with any other
// number.
#include "lennard_jones.hpp"

#include <cstdio>

#include <polykos/io/checkpoint.hpp>

int main(int argc, char** argv) try {
  const pk::Runtime runtime(argc, argv);
  const md::Model model;
  const md::Simulation simulation(runtime.devices(), model);

  constexpr pk::Index rounds = 10;
  const auto advance = [&](pk::Index first, pk::Index count) {
    for (pk::Index round = first + 1; round <= first + count; ++round) {
      simulation.advance();
      std::printf("step %d: %.17g\n", static_cast<int>(round) * model.steps_a_list,
                  simulation.energy());
    }
    return count;
  };
  if (argc < 2) {
    advance(0, rounds);
    return 0;
  }
  pk::io::Checkpoint checkpoint(argv[1], {.resume = true, .every = 5});
  checkpoint.add("atoms", simulation.atoms());
  checkpoint.add<double>("velocities", simulation.velocities());
  if (checkpoint.restore(rounds) > 0) simulation.make_lists();
  checkpoint.run(rounds, advance);
} catch (const pk::io::Stopped& stopped) {
  return stopped.exit_status();
} catch (const pk::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
