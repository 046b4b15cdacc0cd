#include <stdexcept>
#include <string>
#include <vector>

#include "baselines/everyday/suite.hpp"
#include "cases/common/devices.hpp"
#include "cases/everyday/our_side.hpp"
#include "harness/expect.hpp"

namespace pk::bench::everyday {
namespace {

template <class Chosen>
Contestant on_polykos(const Group& group, const std::string& name = "polykos") {
  OurSide<typename Chosen::Layout> side(group, Chosen::split);
  Chosen::describe(side);
  return side.contestant(name);
}

/// `tolerance` is relative.
Comparison contest(const Contestant& ours, const std::vector<Contestant>& rivals, int calls,
                   double tolerance) {
  const auto side_of = [calls](const Contestant& each) {
    return Side{each.name, [run = each.run, calls] { run(calls); }};
  };
  Comparison comparison{side_of(ours), {}, [=] {
                          const double own = ours.checksum();
                          if (!(own > 0)) throw std::runtime_error("our checksum is not positive");
                          for (const Contestant& rival : rivals) {
                            expect_near(rival.name + "'s checksum", rival.checksum(), own,
                                        tolerance * own);
                          }
                        }};
  for (const Contestant& rival : rivals) comparison.rivals.push_back(side_of(rival));
  comparison.units = calls;
  return comparison;
}

template <class Chosen>
Comparison against_kokkos(const Group& group) {
  return contest(on_polykos<Chosen>(group), on_kokkos(Chosen::name), Chosen::calls, 1e-6);
}

template <class Chosen>
Comparison against_one_slice() {
  return contest(on_polykos<Chosen>(slices(8, 16)),
                 {on_polykos<Chosen>(slices(1, 128), "one_slice")}, Chosen::calls, 0);
}

bool register_suite() {
  for_each_kernel([]<class Each>(Each /*each*/) {
    const std::string name = Each::name;
    register_comparison("everyday_one_" + name, [] { return against_kokkos<Each>(devices()); });
    if (Each::is_even) register_comparison("everyday_eight_" + name, against_one_slice<Each>);
  });
  register_comparison("launch_one", [] { return against_kokkos<SmallLaunch>(devices()); });
  register_comparison("launch_eight", [] { return against_kokkos<SmallLaunch>(slices(8, 16)); });
  return register_comparison("sum_eight", [] { return against_kokkos<SmallSum>(slices(8, 16)); });
}

[[maybe_unused]] const bool registered = register_suite();

}  // namespace
}  // namespace pk::bench::everyday
