// The particle filter with a model of one's own: a constant, seen through Gaussian noise.
#include <cstdio>
#include <vector>

#include <polykos/filter/particle_filter.hpp>

struct UnknownConstant {
  KOKKOS_FUNCTION double initial(pk::Random& random) const { return random.normal(); }
  KOKKOS_FUNCTION double move(double x, pk::Random& /*random*/) const { return x; }
  KOKKOS_FUNCTION double log_density(double y, double x) const {
    return -0.5 * (y - x) * (y - x) - 0.9189385332046727;
  }
};

int main(int argc, char** argv) {
  const pk::Runtime runtime(argc, argv);
  const std::vector<double> series{0.5, 1.5, 1.0};
  const pk::filter::ParticleFilter filter(runtime.devices(), UnknownConstant{}, series,
                                          {.particles = 200'000, .seed = 1});
  // The exact posterior mean is 3 / 4.
  std::printf("%.17g\n", filter.run().mean.back());
}
