// The particle filter with a state of several members: a machine that wears and may have failed.
// Two sensors watch it, and it fails more readily as time goes on.
#include <cstdio>
#include <vector>

#include <polykos/filter/particle_filter.hpp>

struct Machine {
  struct State {
    float wear;
    bool has_failed;
  };
  struct Observation {
    double heat, noise;
  };
  struct Estimates {
    double wear, failure;
  };

  KOKKOS_FUNCTION State initial(pk::Random& random) const {
    return {static_cast<float>(random.normal()), false};
  }
  KOKKOS_FUNCTION State move(State state, pk::Random& random, pk::Index t) const {
    if (random.uniform() < 0.25 * static_cast<double>(t)) state.has_failed = true;
    return state;
  }
  KOKKOS_FUNCTION double log_density(const Observation& y, const State& state) const {
    const double heat = y.heat - static_cast<double>(state.wear);
    const double noise = y.noise - (state.has_failed ? 1 : 0);
    return -0.5 * (heat * heat + noise * noise) - 1.8378770664093453;
  }
  KOKKOS_FUNCTION Estimates quantities(const State& state) const {
    return {state.wear, state.has_failed ? 1.0 : 0.0};
  }
};

int main(int argc, char** argv) {
  const pk::Runtime runtime(argc, argv);
  const std::vector<Machine::Observation> series{{0.5, 0.0}, {1.5, 0.5}, {1.0, 1.5}};
  const pk::filter::ParticleFilter filter(runtime.devices(), Machine{}, series,
                                          {.particles = 100'000, .seed = 1});
  // The last mean is the chance that it has failed by the end: exactly 5e / (5e + 3).
  std::printf("%.17g\n", filter.run().mean.back());
}
