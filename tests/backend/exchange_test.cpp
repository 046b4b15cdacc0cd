// Bytes that cross GPUs: on every route, over bad links, and in graphs.

#include <array>
#include <tuple>

#include <polykos/repeat/balance.hpp>
#include <polykos/runtime/detail/host_transfer.hpp>

#include "four_gpus.hpp"
#include "mixer.hpp"

namespace pk::test {
namespace {

using stand_in::GraphFault;
using testing::ElementsAre;
using testing::HasSubstr;

Values read(const Group& group, const detail::Region& region) {
  Values values(region.size() / sizeof(Value));
  const detail::HostPiece<std::byte> piece{reinterpret_cast<std::byte*>(values.data()), region};
  detail::download(internals(group), "region", {&piece, 1});
  return values;
}

void expect_all_gather_delivers(const Group& group, Index count = prime) {
  const auto array = counting_array(group, count);
  all_gather(array);
  const auto& replicas = detail::state_of(array).replicas();
  ASSERT_EQ(std::ssize(replicas), group.size());
  for (const auto& replica : replicas) EXPECT_EQ(read(group, whole(replica)), counting(count));
}

class EveryRoute : public FourGpus, public testing::WithParamInterface<std::tuple<int, Route>> {
 protected:
  Group make_group() {
    return FourGpus::make_group(std::get<int>(GetParam()), {.route = std::get<Route>(GetParam())});
  }

  // Rising weights, so that most rows change their owner.
  static std::vector<double> slope() {
    std::vector<double> weights(std::get<int>(GetParam()));
    std::iota(weights.begin(), weights.end(), 1.0);
    return weights;
  }
};

INSTANTIATE_TEST_SUITE_P(FourGpus, EveryRoute,
                         testing::Combine(testing::Values(4, 8),
                                          testing::Values(Route::automatic, Route::peer,
                                                          Route::staged, Route::zero_copy)),
                         [](const auto& test) {
                           std::string route(name_of(std::get<Route>(test.param)));
                           std::erase(route, '-');
                           return route + "_" + std::to_string(std::get<int>(test.param));
                         });

TEST_P(EveryRoute, AllGatherFillsEveryReplica) {
  const Group group = make_group();
  for (const Index count : {Index{0}, Index{3}, prime}) expect_all_gather_delivers(group, count);
}

TEST_P(EveryRoute, HalosArriveForMoreStepsThanAQueueHasEvents) {
  Mixer mixer(make_group());
  for (int step = 0; step < detail::events_per_queue; ++step) mixer.step();
  mixer.expect_right();
}

TEST_P(EveryRoute, ALargeArrayMovesToOneDeviceAndOnToAnother) {
  // More than a staging ring holds, so that its chunks are reused.
  constexpr Index count = 3'000'017;
  const Group group = make_group();
  const auto array = counting_array(group, count);
  for (const int owner : {0, group.size() - 1}) {
    std::vector<double> weights(group.size());
    weights[owner] = 1;
    redistribute(array, weights);
    EXPECT_EQ(array.rows_on({owner}).size(), count);
  }
  EXPECT_EQ(to_vector(array), counting(count));
}

TEST_P(EveryRoute, DeepCopyCrossesSplitsAndItsSourceMayGoAtOnce) {
  const Group group = make_group();
  const Array<Value> to(group, "to", prime);
  group.set_balance(slope());
  deep_copy(to, counting_array(group, prime));
  EXPECT_EQ(to_vector(to), counting(prime));
}

TEST_P(EveryRoute, BroadcastReachesEveryCopy) {
  const Group group = make_group();
  const Replicated<Value> table(group, "table", 500);
  broadcast(table, counting_array(group, prime), 100);
  for (const DeviceId device : internals(group).ids()) {
    EXPECT_EQ(read(group, detail::state_of(table).region(device)), counting(500, 101));
  }
}

TEST_P(EveryRoute, RebalanceKeepsTheValues) {
  const Group group = make_group();
  Mixer mixer(group);
  mixer.step();
  rebalance(group, slope());
  mixer.step();
  mixer.expect_right();
}

TEST_P(EveryRoute, GraphsReplayBetweenOrdinarySteps) {
  const Group group = make_group();
  Mixer mixer(group);
  EXPECT_TRUE(mixer.repeat(3));
  EXPECT_TRUE(mixer.repeat(2));
  mixer.expect_right();
  EXPECT_TRUE(mixer.repeat(0));
  mixer.step();
  mixer.expect_right();
  EXPECT_EQ(group.counters().graph_launches, 1 + 3 + 2) << "the proof runs once";
}

TEST_P(EveryRoute, FrequentCallsBecomeGraphsAmongOtherWork) {
  const Group group = make_group();
  Mixer mixer(group);
  for (int call = 1; call <= 100; ++call) {
    mixer.frequent_step();
    if (call % 11 == 0) mixer.step();
    if (call % 30 == 0) mixer.expect_right();
    if (call == 50) rebalance(group, slope());
  }
  mixer.expect_right();
  EXPECT_GT(group.counters().graph_launches, 30);
}

TEST_P(EveryRoute, AGroupMayGoWithWorkAndGraphsQueued) {
  EXPECT_TRUE(Mixer(make_group()).repeat(2));
}

class Links : public FourGpus {
 protected:
  // The pairs of devices that do not use peer copies.
  static std::vector<std::pair<int, int>> fallbacks(const Group& group) {
    std::vector<std::pair<int, int>> pairs;
    for (int first = 0; first < group.size(); ++first) {
      for (int second = first + 1; second < group.size(); ++second) {
        if (group.route({first}, {second}) != Route::peer) pairs.emplace_back(first, second);
      }
    }
    return pairs;
  }

  void expect_only_1_and_3_fall_back(const std::string& cause) {
    const Group group = make_group(4);
    expect_all_gather_delivers(group);
    EXPECT_THAT(fallbacks(group), ElementsAre(std::pair(1, 3)));
    EXPECT_THAT(take_warnings(), ElementsAre(HasSubstr("devices 1 and 3 " + cause)));
  }
};

TEST_F(Links, OneThatIsAbsentInEitherDirectionFallsBack) {
  for (const auto& link : {std::pair(1, 3), std::pair(3, 1)}) {
    machine.faults.absent_links = {link};
    expect_only_1_and_3_fall_back("have no peer access");
  }
}

TEST_F(Links, OneThatIsCorruptInEitherDirectionFallsBack) {
  for (const auto& link : {std::pair(1, 3), std::pair(3, 1)}) {
    machine.faults.corrupt_links = {link};
    expect_only_1_and_3_fall_back("deliver wrong bytes");
  }
}

TEST_F(Links, EveryPairOverABadLinkFallsBackWithOneWarning) {
  machine.faults.corrupt_links = {{0, 1}};
  const Group group = make_group(8);
  expect_all_gather_delivers(group);
  EXPECT_THAT(fallbacks(group),
              ElementsAre(std::pair(0, 1), std::pair(0, 5), std::pair(1, 4), std::pair(4, 5)));
  EXPECT_EQ(take_warnings().size(), 1);
}

TEST_F(Links, TheAutomaticRouteAvoidsBadOnesInAGraphToo) {
  machine.faults.absent_links = {{0, 1}};
  machine.faults.corrupt_links = {{3, 2}};
  const Group group = make_group(4, {.route = Route::automatic});
  Mixer mixer(group);
  EXPECT_TRUE(mixer.repeat(2));
  mixer.expect_right();
  EXPECT_NE(group.route({0}, {1}), Route::peer);
  EXPECT_NE(group.route({2}, {3}), Route::peer);
  EXPECT_EQ(take_warnings().size(), 1);
}

TEST_F(Links, ASecondGroupFindsPeerAccessEnabledAndUsesIt) {
  for (int round = 0; round < 2; ++round) {
    const Group group = make_group(4);
    expect_all_gather_delivers(group);
    EXPECT_THAT(fallbacks(group), testing::IsEmpty());
  }
}

TEST_F(Links, AStagedAllGatherDownloadsEachShardOnceAndNeedsNoPeerAccess) {
  const Group group = make_group(4, {.route = Route::staged});
  const auto array = counting_array(group, prime);
  const Counters before = group.counters();
  all_gather(array);
  constexpr Index bytes = prime * sizeof(Value);
  EXPECT_EQ(group.counters().bytes_downloaded - before.bytes_downloaded, bytes);
  EXPECT_EQ(group.counters().bytes_uploaded - before.bytes_uploaded, 3 * bytes);
  EXPECT_EQ(group.counters().bytes_between_devices, 0);
  EXPECT_EQ(group.counters().host_waits, before.host_waits);
  for (const stand_in::Gpu& gpu : machine.gpus) EXPECT_TRUE(gpu.enabled_peers.empty());
}

class BadGraphs : public FourGpus, public testing::WithParamInterface<GraphFault> {
 protected:
  BadGraphs() { machine.faults.graphs = GetParam(); }
};

std::string name_of_fault(const testing::TestParamInfo<GraphFault>& test) {
  constexpr std::array names{"none", "capture", "instantiation", "launch", "lost_work"};
  return names.at(static_cast<std::size_t>(test.param));
}

INSTANTIATE_TEST_SUITE_P(FourGpus, BadGraphs,
                         testing::Values(GraphFault::capture_fails, GraphFault::instantiation_fails,
                                         GraphFault::launch_fails, GraphFault::work_is_lost),
                         name_of_fault);

TEST_P(BadGraphs, FailTheirProofAndStepsRunOneByOne) {
  Mixer mixer(make_group(4));
  EXPECT_FALSE(mixer.repeat(2));
  EXPECT_FALSE(mixer.repeat(2));
  mixer.expect_right();
  EXPECT_THAT(take_warnings(), ElementsAre(HasSubstr("failed its proof")));
}

TEST_P(BadGraphs, DoNotAffectDevicesThatShareOneGpu) {
  const Group group = make_group(4, {.gpus = {"3"}});
  Mixer mixer(group);
  EXPECT_TRUE(mixer.repeat(2));
  mixer.expect_right();
  EXPECT_EQ(group.counters().graph_launches, 2) << "one GPU needs no proof";
}

TEST_F(FourGpus, ACaptureThatFailsAfterTheProofLeavesTheQueuesUsable) {
  Mixer mixer(make_group(4));
  EXPECT_TRUE(mixer.repeat(1));
  machine.faults.graphs = GraphFault::capture_fails;
  EXPECT_FALSE(mixer.repeat(2));
  mixer.expect_right();
  EXPECT_THAT(take_warnings(), ElementsAre(HasSubstr("launched one by one")));
}

TEST_F(FourGpus, AnErrorFromKokkosInACaptureIsAFallbackToo) {
  const Group group = make_group(4);
  const detail::Work refused = [](const detail::Space&) { throw std::runtime_error("error(900)"); };
  const detail::Operation launch{{{1}}, "refused", {}, refused};
  EXPECT_EQ(internals(group).try_capture({&launch, 1}), nullptr);
  EXPECT_THAT(take_warnings(), ElementsAre(HasSubstr("capturing a graph: error(900)")));
  expect_all_gather_delivers(group);
}

TEST_F(FourGpus, WorkCanBeAwaitedAfterACaptureHasReusedItsEvent) {
  const Group group = make_group(4);
  detail::GroupState& state = internals(group);
  const auto zero = zero_operation({{3}}, whole(state.allocate({{3}}, 8, "word")));
  ASSERT_NE(state.try_capture({}), nullptr) << "the proof waits, so it goes first";
  const detail::Ticket ticket = state.executor().issue(zero);
  ASSERT_NE(state.try_capture(std::vector(detail::events_per_queue, zero)), nullptr);
  state.await(ticket);
  EXPECT_EQ(*zero.accesses.front().region.data(), std::byte{0});
}

TEST_F(FourGpus, ALoneDeviceReplaysAGraph) {
  Mixer mixer(make_group(1));
  EXPECT_TRUE(mixer.repeat(2));
  mixer.step();
  mixer.expect_right();
}

}  // namespace
}  // namespace pk::test
