#include <cmath>
#include <numbers>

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
                                                     {"cuda_two_phase", 6, 1e-3},
                                                     {"farm_cublas", 242.19908432702954, 1e-10},
                                                     {"own_integrand", 0.25, 1e-5},
                                                     {"own_iteration", 10.618033988749895, 1e-12},
                                                     {"own_model", 0.75, 0.008},
                                                     {"own_state", 0.8191855, 0.008},
                                                     {"plain_kokkos", 499500, 0},
                                                     {"relax", 25, 1e-5},
                                                     {"two_phase", 6, 1e-3},
                                                     {"wave", 75, 1}}) {
    const Outcome alone = run_program("example_" + example.name, {"--devices", "1"});
    ASSERT_EQ(alone.status, 0) << alone.err;
    EXPECT_NEAR(std::stod(alone.out), example.answer, example.tolerance) << example.name;
    EXPECT_EQ(run_program("example_" + example.name, {"--devices", "3"}).out, alone.out);
  }
}

// The matrix min(i, j) + 1 is the inverse of a second difference, whose eigenvalues are known.
TEST(Examples, CublasFindsTheLargestEigenvalue) {
  const double expected = 0.25 / std::pow(std::sin(std::numbers::pi / (4 * 200 + 2)), 2);
  for (const char* count : {"1", "3"}) {
    const Outcome outcome = run_program("example_cuda_blas", {"--devices", count});
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_NEAR(std::stod(outcome.out), expected, 1e-12 * expected);
  }
}

double printed_after(const std::string& words, const Outcome& outcome) {
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return std::stod(outcome.out.substr(outcome.out.find(words) + words.size()));
}

TEST(Examples, TheCavityIsThatOfPlainKokkosOnAnyDeviceCount) {
  const Outcome plain = run_program("example_cavity_on_kokkos", {"24", "6"});
  const Outcome alone = run_program("example_cavity", {"24", "6", "--devices", "1"});
  EXPECT_NEAR(printed_after("energy", alone), printed_after("energy", plain), 1e-14);
  for (const char* count : {"3", "8"}) {
    const Outcome split = run_program("example_cavity", {"24", "6", "--devices", count});
    EXPECT_EQ(split.out, alone.out);
    EXPECT_EQ(split.err, "");
  }
}

// Ghia, Ghia and Shin (1982) give -0.2109 for the steady flow, on 129 points a side.
TEST(Examples, TheCavitysBackFlowIsThePublishedOne) {
  const Outcome steady = run_program("example_cavity_on_kokkos", {"64", "8000"});
  EXPECT_NEAR(printed_after("back flow", steady), -0.2109, 0.004);
}

}  // namespace
}  // namespace pk::test
