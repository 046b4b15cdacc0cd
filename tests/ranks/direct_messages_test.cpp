// An MPI that claims to take the GPUs' memory, and may not.
#include <gmock/gmock.h>

#include <polykos/polykos.hpp>
#include <polykos/runtime/detail/direct_messages.hpp>

#include "ranks/simulated_ranks.hpp"
#include "support/devices.hpp"

namespace pk::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class DirectMessages : public testing::Test {
 protected:
  using Fate = SimulatedNetwork::Fate;

  GroupOptions options_for(const Ranks& ranks, Route route) {
    return {.devices = 1 + ranks.rank() % 2,
            .route = route,
            .ranks = ranks,
            .warn = [this](const std::string& text) { warnings.push_back(text); }};
  }

  /// Moves an array between all ranks, and expects it to arrive.
  static bool is_staged(const Group& group) {
    const std::vector<double> values = rough_values(256, 1);
    const Array<double> array(group, "values", 256);
    deep_copy(array, values);
    // The first one also proves the routes within a rank.
    all_gather(array);
    const Index before = group.counters().bytes_downloaded;
    all_gather(array);
    const bool has_downloaded = group.counters().bytes_downloaded > before;
    const Array<double> copy(group, "copy", 256);
    parallel_for("reverse", copy.range(),
                 [from = array.read_all(), to = copy.write()](Index i) { to(i) = from(255 - i); });
    EXPECT_EQ(to_vector(copy), std::vector(values.rbegin(), values.rend()));
    return has_downloaded;
  }

  /// Rank 2's long messages meet this fate.
  void expect_staging(bool is_expected, bool claims, Fate fate, Route route = Route::automatic) {
    const auto fate_of = [=](int from, std::size_t bytes) {
      return from == 2 && bytes > 100'000 ? fate : Fate::delivered;
    };
    run_simulated(4,
                  [&](const Ranks& ranks) {
                    EXPECT_EQ(is_staged(devices(options_for(ranks, route))), is_expected);
                  },
                  {.claims_gpu_memory = claims, .fate = fate_of});
  }

  std::vector<std::string> warnings;
};

TEST_F(DirectMessages, AreUsedOnlyWhereClaimedAndProven) {
  expect_staging(false, true, Fate::delivered);
  expect_staging(true, false, Fate::garbled);
  expect_staging(true, true, Fate::garbled, Route::staged);
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(DirectMessages, GiveWayToStagingOnAllRanksWithOneWarning) {
  for (const Fate fate : {Fate::garbled, Fate::refused, Fate::lost})
    expect_staging(true, true, fate);
  EXPECT_THAT(warnings, ElementsAre(AllOf(HasSubstr("from rank 2 to rank 3 delivered wrong bytes"),
                                          HasSubstr("--route staged")),
                                    HasSubstr("pinned host memory: a trial on rank"),
                                    HasSubstr("on rank 3 ended with 'a message did not arrive")));
}

TEST_F(DirectMessages, AreNotTriedWhereAMachinesRanksSeeDifferentGpus) {
  for (const bool share_a_machine : {false, true}) {
    // The groups are made while the network makes no claim, and then choose again.
    SimulatedNetwork network;
    int trials = 0;
    network.fate = [&](int /*from*/, std::size_t bytes) {
      trials += bytes > 100'000 ? 1 : 0;
      return Fate::delivered;
    };
    const auto program = [&](const Ranks& ranks) {
      const Group group = devices(options_for(ranks, Route::automatic));
      network.claims_gpu_memory = true;
      const std::string own = std::to_string(ranks.rank());
      detail::choose_route_between_ranks(*detail::Internals::state(group),
                                         share_a_machine ? "node" : "node" + own,
                                         {{.name = "GPU", .uuid = "GPU-" + own}});
      EXPECT_EQ(is_staged(group), share_a_machine);
    };
    run_simulated(2, program, network);
    EXPECT_EQ(trials == 0, share_a_machine);
  }
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("--gpus-per-task")));
}

}  // namespace
}  // namespace pk::test
