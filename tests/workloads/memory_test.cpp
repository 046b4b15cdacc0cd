#include <gmock/gmock.h>

#include <polykos/filter/builtin.hpp>
#include <polykos/heat/relaxation.hpp>
#include <polykos/lattice/builtin.hpp>

#include "support/devices.hpp"

namespace pk::test {
namespace {

constexpr Index allowance_per_device = 256 << 10;

/// Timing the routes between several GPUs takes memory for a moment.
Group untimed_devices(int count) { return devices({.devices = count, .route = Route::peer}); }

TEST(Memory, TheFilterTakes25BytesAParticleAlsoWhenItCollapses) {
  constexpr Index particles = 1 << 19;
  for (const int count : {1, 8}) {
    const Group group = untimed_devices(count);
    const filter::Result result =
        filter::detail::run_builtin(group, filter::StochasticVolatility{},
                                    std::vector{0.1, 60.0, 0.1}, {.particles = particles});
    EXPECT_THAT(result.collapsed_steps, testing::ElementsAre(1));
    EXPECT_LT(group.counters().peak_device_bytes, 25 * particles + count * allowance_per_device);
  }
}

TEST(Memory, HeatHoldsTwoCopiesAndTheirHalos) {
  constexpr Index n = 1024;
  const Group group = untimed_devices(4);
  heat::detail::Relaxation<2>(Array<double, 2>(group, "u", {n, n}, Halo{1})).run({4, 1e-9});
  constexpr Index deepest_halo = 16;
  EXPECT_LT(group.counters().peak_device_bytes,
            2 * 8 * (n + 2 * 4 * deepest_halo) * n + allowance_per_device);
}

// No range has more than 2^17 tiles, so a GPU's count is as large as any.
TEST(Memory, TheLatticeStoresNoValues) {
  const Group group = untimed_devices(2);
  const Index points = Index{1} << (group.is_simulated() ? 22 : 34);
  const lattice::Result result = lattice::detail::run_builtin(
      group, {"line", {1}}, lattice::Genz{lattice::Genz::Family::continuous, 2, 0}, {1, points, 1});
  EXPECT_NEAR(result.integral, (1 - std::exp(-2.0)) / 2, 1.0 / static_cast<double>(points));
  EXPECT_LT(group.counters().peak_device_bytes + group.counters().pinned_bytes, 8 << 20);
}

}  // namespace
}  // namespace pk::test
