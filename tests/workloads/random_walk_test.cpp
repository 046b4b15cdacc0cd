#include <cmath>
#include <set>
#include <sstream>

#include <polykos/kernels/random.hpp>

#include "mpi/launch.hpp"

namespace pk::test {
namespace {

std::string printed_on(const std::string& devices) {
  const Outcome outcome = run_program("example_random_walk", {"--devices", devices});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return outcome.out;
}

TEST(RandomWalk, EachWalkerEndsInTheCellThatItsOwnPathReaches) {
  std::istringstream text(printed_on("3"));
  std::set<Index> seen;
  int around_the_end = 0;
  Index cell = 0;
  Index id = 0;
  for (double x = 0; text >> cell >> id >> x;) {
    const Index first_cell = id / 20;
    double expected = static_cast<double>(first_cell) + 0.5;
    for (Index step = 0; step < 60; ++step) expected += 2 * Random(7, step, id).uniform() - 1;
    EXPECT_EQ(x, expected) << "walker " << id;
    EXPECT_EQ(cell, static_cast<Index>(std::floor(expected) + 61) % 61) << "walker " << id;
    EXPECT_TRUE(seen.insert(id).second) << "walker " << id << " is there twice";
    around_the_end += expected < 0 ? 1 : 0;
  }
  EXPECT_EQ(seen.size(), 400U);
  EXPECT_GT(around_the_end, 10);
}

TEST(RandomWalk, StoresItsWalkersInOneOrderOnAnyDeviceCount) {
  const std::string alone = printed_on("1");
  for (const char* count : {"2", "3", "8"}) EXPECT_EQ(printed_on(count), alone) << count;
}

TEST(RandomWalk, MigratesBetweenRanks) {
  REQUIRE_MPI();
  const Outcome outcome = run_ranks(2, "example_random_walk", {"--devices", "2"});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(outcome.out, printed_on("1"));
}

}  // namespace
}  // namespace pk::test
