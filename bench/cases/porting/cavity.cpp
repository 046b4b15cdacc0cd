// A whole port: one source, on Polykos and on Kokkos alone.
#include "baselines/porting/cavity.hpp"

#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "cases/common/devices.hpp"
#include "examples/porting/cavity.hpp"
#include "harness/expect.hpp"

namespace pk::bench {
namespace {

constexpr int cells = 8192;
constexpr int steps = 100;

struct OurCavity {
  explicit OurCavity(Group devices) : group(std::move(devices)) {
    const UseGroup used(group);
    cavity = std::make_shared<on_polykos::Cavity>(cells);
  }

  Side side(std::string name) const {
    return {std::move(name), [*this] {
              const UseGroup used(group);
              cavity->advance(steps);
              group.fence();
            }};
  }

  double kinetic_energy() const {
    const UseGroup used(group);
    return cavity->kinetic_energy();
  }

  Group group;
  std::shared_ptr<on_polykos::Cavity> cavity;
};

/// Every side runs equally often, so all reach the same time.
Comparison by_step(const OurCavity& ours, Side rival, std::function<void()> check) {
  Comparison comparison{ours.side("polykos"), {std::move(rival)}, std::move(check), steps};
  comparison.warm_up_runs = 1;
  comparison.timed_runs = 3;
  return comparison;
}

Comparison port_vs_kokkos() {
  const OurCavity ours(devices());
  const auto rival = make_kokkos_cavity(cells);
  return by_step(ours, rival_side("kokkos", rival, steps), [=] {
    const double expected = rival->kinetic_energy();
    expect_near("the kinetic energy", ours.kinetic_energy(), expected, 1e-9 * expected);
  });
}

Comparison port_split() {
  const OurCavity ours(slices(8, 16));
  const OurCavity whole(slices(1, 128));
  return by_step(ours, whole.side("one_slice"), [=] {
    expect_near("the kinetic energy on 8 slices", ours.kinetic_energy(), whole.kinetic_energy(), 0);
  });
}

[[maybe_unused]] const bool registered = register_comparison("port_vs_kokkos", port_vs_kokkos) &&
                                         register_comparison("port_split", port_split);

}  // namespace
}  // namespace pk::bench
