#include "mpi/launch.hpp"

namespace pk::test {
namespace {

std::string particle_output(const std::string& program, const Words& arguments) {
  const Outcome outcome = run_program(program, arguments, {"OMP_NUM_THREADS=1"});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return outcome.out;
}

TEST(ParticleExamples, PrintTheSameDigitsOnAnyDevices) {
  const TemporaryFolder folder;
  const std::string melt = particle_output("example_lennard_jones", {"--devices", "1"});
  EXPECT_THAT(melt, testing::HasSubstr("step 100: -"));
  const std::string checkpoint = folder / "melt.h5";
  EXPECT_EQ(particle_output("example_lennard_jones", {"--devices", "3", checkpoint}), melt);
  // That run has ended, so one that goes on from it has no step to take.
  EXPECT_EQ(particle_output("example_lennard_jones", {"--devices", "2", checkpoint}), "");

  const std::string beams = particle_output("example_two_stream", {"--devices", "1"});
  EXPECT_THAT(beams, testing::StartsWith("growth rate 0.3"));
  EXPECT_EQ(particle_output("example_two_stream", {"--devices", "3"}), beams);
}

}  // namespace
}  // namespace pk::test
