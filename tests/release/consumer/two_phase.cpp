// An iteration in two phases: each element alone, then an update that may read any element.
#include <cstdio>

#include <polykos/polykos.hpp>

int main(int argc, char** argv) {
  const pk::Runtime runtime(argc, argv);
  const pk::Group gpus = runtime.devices();
  const pk::Index count = 100'003;
  const pk::Array<double> states(gpus, "states", count);
  const pk::Array<double> weights(gpus, "weights", count);
  const auto state = states.write();
  const auto any_state = states.read_all();
  const auto weight = weights.read_write();

  pk::repeat(gpus, 40, [&] {
    pk::parallel_for(
        "phase one", states.range(),
        KOKKOS_LAMBDA(pk::Index i) { state(i) = 0.5 * weight(i) + static_cast<double>(i % 7); });
    // Each chunk of states leaves as soon as phase one has written it.
    pk::all_gather(states);
    pk::parallel_for(
        "phase two", weights.range(), KOKKOS_LAMBDA(pk::Index i) {
          weight(i) = 0.5 * (any_state(i) + any_state(i * 7919 % count));
        });
  });

  // The mean weight tends to twice the mean of i % 7.
  const auto total = pk::parallel_reduce(
      "total", weights.range(), KOKKOS_LAMBDA(pk::Index i, double& sum) { sum += weight(i); },
      pk::Sum<double>{});
  std::printf("%.17g\n", (total / count).value());
}
