// A run that survives being stopped. Name a checkpoint file, kill the program at any moment, and
// start it again with any number of devices.
#include <cstdio>

#include <polykos/io/checkpoint.hpp>
#include <polykos/polykos.hpp>

void take_step(const pk::Array<double>& walkers, const pk::Step& step) {
  const auto x = walkers.read_write();
  pk::parallel_for(
      "walk", walkers.range(),
      KOKKOS_LAMBDA(pk::Index i) { x(i) += pk::Random(7, step(), i).normal(); });
}

double mean_square(const pk::Array<double>& walkers) {
  const auto x = walkers.read();
  const auto sum = pk::parallel_reduce(
      "squares", walkers.range(),
      KOKKOS_LAMBDA(pk::Index i, double& total) { total += x(i) * x(i); }, pk::Sum<double>{});
  return sum.value() / static_cast<double>(walkers.size());
}

int main(int argc, char** argv) try {
  const pk::Runtime runtime(argc, argv);
  const pk::Group gpus = runtime.devices();
  const pk::Array<double> walkers(gpus, "walkers", 10'000);

  pk::io::Checkpoint checkpoint(argc > 1 ? argv[1] : "walk.h5", {.resume = true, .every = 100});
  checkpoint.expect("seed", "7");
  checkpoint.add("walkers", walkers);
  checkpoint.restore();
  checkpoint.run(400, [&](pk::Index first, pk::Index count) {
    return pk::repeat(gpus, count, [&](const pk::Step& step) { take_step(walkers, step); },
                      {.first_step = first});
  });

  // About 400, the variance of so many unit steps.
  std::printf("%.17g\n", mean_square(walkers));
} catch (const pk::io::Stopped& stopped) {
  return stopped.exit_status();
} catch (const pk::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
