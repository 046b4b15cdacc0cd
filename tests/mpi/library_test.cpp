#include <cstdlib>
#include <map>

#include <polykos/backend/mpi/world.hpp>
#include <polykos/runtime/detail/rank_devices.hpp>

#include "mpi/launch.hpp"

namespace pk::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// The tests that `filter` names must pass on every rank, `one_of_them` among them. Properties
/// compare with one device in one process, and draw 1 or 2 devices for each rank.
void expect_passes(int ranks, Transport transport, const std::string& program,
                   const std::string& filter, const std::string& one_of_them) {
  const Outcome outcome =
      run_ranks(ranks, program, {"--gtest_color=no", "--gtest_filter=" + filter}, transport,
                {"RC_PARAMS=max_success=15 seed=" + std::to_string(ranks)});
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("OK ] " + one_of_them));
}

TEST(AcrossRanks, KernelsAndExchangesKeepTheirProperties) {
  REQUIRE_MPI();
  const std::string filter =
      "*OnAnySplit:Halo.Any*:Halo.AReduction*:AllGather.Every*:Broadcast.FromRows*:"
      "Gather.Fetches*:Redistribute.Keeps*:Resample.AllThe*:ParallelReduce.S*:"
      "ParallelFor.VisitsEachIndexOnce*:DeepCopy.Arrays*:Repeat.KernelsSee*";
  expect_passes(2, Transport::loopback_tcp, "library_tests", filter, "Resample.IsSystematic");
  expect_passes(3, Transport::shared_memory, "library_tests", filter, "Resample.IsSystematic");
}

TEST(AcrossRanks, TeamsScattersAndGhostsKeepTheirProperties) {
  REQUIRE_MPI();
  expect_passes(4, Transport::shared_memory, "porting_tests",
                "*OnAnySplit*:Scatter.Adds*:Scatter.Reaches*:Sparse.ARect*:Teams.Have*:AllRanks.*",
                "Scatter.GivesTheSameBits");
}

TEST(AcrossRanks, FieldsGiveWhatPlainKokkosGives) {
  REQUIRE_MPI();
  expect_passes(3, Transport::shared_memory, "field_tests", "*OnAnySplit*", "Fields/Pattern");
}

TEST(AcrossRanks, StencilsKeepTheBitsOfSingleSteps) {
  REQUIRE_MPI();
  expect_passes(3, Transport::shared_memory, "stencil_tests",
                "*Radius2In2D:*Radius1In3D:*Couples*:*WithinTheTolerance", "Stencil.Couples");
}

TEST(AcrossRanks, ParticlesKeepTheSerialOrderAndTheExamplesTheirBits) {
  REQUIRE_MPI();
  expect_passes(3, Transport::shared_memory, "particle_tests",
                "*OnAnySplit:*OnAnyDevices:Resize.Keeps*:*Replayed*:Cells.AParticleOutside*",
                "LennardJones.Follows");
}

TEST(AcrossRanks, BoxesKeepTheirProperties) {
  REQUIRE_MPI();
  expect_passes(4, Transport::shared_memory, "box_tests", "*OnAnyGrid", "Boxes.ReductionsKeep");
}

TEST(AcrossRanks, AProgramThatStartsMpiItself) {
  REQUIRE_MPI();
  expect_passes(3, Transport::shared_memory, "tests_on_ranks", "*", "OnRanks.NobodyWaits");
}

TEST(Launchers, SrunIsRecognisedAndCanBeIgnored) {
  const auto is_rank = [](const std::map<std::string, std::string>& environment) {
    for (const auto& [name, value] : environment) setenv(name.c_str(), value.c_str(), 1);
    const bool found = detail::is_one_of_several();
    for (const auto& [name, value] : environment) unsetenv(name.c_str());
    return found;
  };
  EXPECT_FALSE(is_rank({}));
  EXPECT_TRUE(is_rank({{"SLURM_STEP_NUM_TASKS", "2"}}));
  EXPECT_TRUE(is_rank({{"PMI_SIZE", "2"}}));
  EXPECT_FALSE(is_rank({{"SLURM_STEP_NUM_TASKS", "2"}, {"POLYKOS_MPI", "0"}}));
  EXPECT_FALSE(is_rank({{"SLURM_NTASKS", "2"}}));
  EXPECT_FALSE(is_rank({{"OMPI_COMM_WORLD_SIZE", "1"}, {"SLURM_STEP_NUM_TASKS", "2"}}));
}

TEST(GpusOfRanks, AreSharedOutByUuid) {
  using detail::share_out;
  using Positions = std::vector<std::size_t>;
  const std::vector<std::string> four{"a", "b", "c", "d"};
  EXPECT_THAT(share_out({four, four}), ElementsAre(Positions{0, 2}, Positions{1, 3}));
  // A scheduler shows each rank only its own, which all call GPU 0.
  EXPECT_THAT(share_out({{"a"}, {"b"}}), ElementsAre(Positions{0}, Positions{0}));
  // Two machines, of which one has more ranks than GPUs.
  EXPECT_THAT(share_out({{"a", "b"}, {"a", "b"}, {"a", "b"}, {"x", "y"}}),
              ElementsAre(Positions{0}, Positions{1}, Positions{0}, Positions{0, 1}));
  EXPECT_THAT(share_out({{"a", "b"}, {"a"}}), ElementsAre(Positions{1}, Positions{0}));
}

}  // namespace
}  // namespace pk::test
