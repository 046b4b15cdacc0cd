#include "workloads/program.hpp"

namespace pk::test {
namespace {

TEST(Examples, PrintTheirKnownAnswerWithTheSameBitsOnAnyDeviceCount) {
  struct Example {
    std::string name;
    double answer;
    double tolerance;
  };
  for (const Example& example : std::vector<Example>{{"first_program", 14.392726722865724, 1e-13},
                                                     {"farm_cublas", 242.19908432702954, 1e-10},
                                                     {"own_integrand", 0.25, 1e-5},
                                                     {"own_iteration", 10.618033988749895, 1e-12},
                                                     {"own_model", 0.75, 0.008},
                                                     {"own_state", 0.8191855, 0.008},
                                                     {"plain_kokkos", 499500, 0},
                                                     {"relax", 25, 1e-5},
                                                     {"two_phase", 6, 1e-3}}) {
    const Outcome alone = run_program("example_" + example.name, {"--devices", "1"});
    ASSERT_EQ(alone.status, 0) << alone.err;
    EXPECT_NEAR(std::stod(alone.out), example.answer, example.tolerance) << example.name;
    EXPECT_EQ(run_program("example_" + example.name, {"--devices", "3"}).out, alone.out);
  }
}

}  // namespace
}  // namespace pk::test
