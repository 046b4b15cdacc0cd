// A run that writes a time series. Kill it at any moment and start it again: its file ends up with
// the frames of an unbroken run.
#include <cstdio>
#include <string>

#include <polykos/io/checkpoint.hpp>
#include <polykos/io/series.hpp>
#include <polykos/polykos.hpp>

void take_step(const pk::Array<double>& walkers, const pk::Step& step) {
  const auto x = walkers.read_write();
  pk::parallel_for(
      "walk", walkers.range(),
      KOKKOS_LAMBDA(pk::Index i) { x(i) += pk::Random(7, step(), i).normal(); });
}

int main(int argc, char** argv) try {
  const pk::Runtime runtime(argc, argv);
  const pk::Group gpus = runtime.devices();
  const pk::Array<double> walkers(gpus, "walkers", 1000);
  const std::string path = argc > 1 ? argv[1] : "frames.h5";

  pk::io::Series frames(path, "x", walkers);
  pk::io::Checkpoint checkpoint(path + ".checkpoint", {.resume = true, .every = 150});
  checkpoint.add("walkers", walkers);
  checkpoint.add(frames);
  checkpoint.restore();
  const auto add_frame = [&](pk::Progress& loop) { frames.append(loop.next_step(), walkers); };
  checkpoint.run(400, [&](pk::Index first, pk::Index count) {
    return pk::repeat(gpus, count, [&](const pk::Step& step) { take_step(walkers, step); },
                      {.first_step = first, .hook_every = 20, .hook = add_frame});
  });
  frames.wait();
  std::printf("%d frames\n", static_cast<int>(frames.size()));
} catch (const pk::io::Stopped& stopped) {
  return stopped.exit_status();
} catch (const pk::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
