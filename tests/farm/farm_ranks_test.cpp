// These hold in one process, and tests/workloads/ranks_results_test.cpp runs them on several ranks.
#include <gmock/gmock.h>

#include <atomic>
#include <csignal>
#include <numeric>
#include <string>
#include <thread>

#include <polykos/farm/detail/coordinator.hpp>
#include <polykos/farm/farm.hpp>
#include <polykos/support/error.hpp>

#include "support/devices.hpp"
#include "support/expect_error.hpp"

namespace pk::test {
namespace {

Index same(Index task) { return task; }
Index negated(Worker& /*worker*/, Index task) { return -task; }
void forget(Index /*task*/, Index /*result*/) {}

TEST(FarmOnManyRanks, HandsOutRunsOfTasksAndTheLastOnesSingly) {
  for (const int ranks : {2, 15, 64, 4096}) {
    const Index tasks = Index{2000} * ranks;
    Index requests = 0;
    for (Index left = tasks; left > 0; ++requests) {
      const Index given = detail::tasks_at_once(left, ranks);
      ASSERT_TRUE(given == 1 || (ranks >= 16 && given > 1 && given * ranks * 16 <= left));
      left -= given;
    }
    EXPECT_LE(requests, 16 * 2000 + 100 * ranks);
  }
}

TEST(FarmOnRanks, LoadsEachTaskOnceAndGivesAllRanksOneReport) {
  const Group group = devices(2);
  const Ranks& ranks = group.ranks();
  Farm farm(group, {.loaders = 2});
  for (const Index count : {0, 1, 300, 7}) {
    std::atomic<Index> loads{0};
    Index stored_here = 0;
    const FarmReport report = farm.run(
        count,
        [&](Index task) {
          ++loads;
          if (task % 10 == 3) throw InputError("no input " + std::to_string(task));
          return task;
        },
        // Some results are empty, and some too long for MPI to send unasked.
        [](Worker& /*worker*/, Index task) { return std::vector<Index>(task % 5 * 3000, task); },
        [&](Index task, const std::vector<Index>& result) {
          EXPECT_TRUE(result == std::vector<Index>(task % 5 * 3000, task));
          ++stored_here;
        });
    const std::vector<Index> all_loads = ranks.each(loads.load());
    EXPECT_EQ(std::reduce(all_loads.begin(), all_loads.end()), count);
    EXPECT_EQ(std::ssize(report.failures), (count + 6) / 10);
    EXPECT_EQ(report.stored, count - (count + 6) / 10);
    EXPECT_EQ(stored_here, ranks.rank() == 0 ? report.stored : 0);
    Index task = 3;
    for (const FarmReport::Failure& failure : report.failures) {
      EXPECT_EQ(failure.task, task);
      EXPECT_EQ(failure.message, "no input " + std::to_string(task));
      EXPECT_THROW(std::rethrow_exception(failure.error), InputError);
      task += 10;
    }
  }
}

TEST(FarmOnRanks, AStoreThatThrowsStopsAllAndLeavesTheFarmUsable) {
  Farm farm(devices(1));
  const auto refuse = [](Index task, Index /*result*/) {
    if (task == 20) throw WriteError("the disk is full");
  };
  expect_error<WriteError>([&] { farm.run(Index{1} << 40, same, negated, refuse); }, {"is full"});
  const auto check = [](Index task, Index result) { EXPECT_EQ(result, -task); };
  EXPECT_EQ(farm.run(50, same, negated, check).stored, 50);
}

TEST(FarmOnRanks, CtrlCOnTheLastRankAbandonsLongTasksOnAll) {
  const Group group = devices(1);
  const bool is_last = group.ranks().rank() == group.ranks().size() - 1;
  const auto handler = std::signal(SIGINT, SIG_DFL);
  const auto endless = [&](Worker& worker, Index /*task*/) -> Index {
    if (is_last) std::raise(SIGINT);
    for (;; std::this_thread::yield()) worker.throw_if_stopping();
  };
  const FarmReport report = Farm(group, {.workers_per_device = 1}).run(99, same, endless, forget);
  std::signal(SIGINT, handler);
  EXPECT_TRUE(report.interrupted);
  EXPECT_EQ(report.stored, 0);
}

TEST(FarmOnRanks, RefusesWhatSeveralRanksCannotShare) {
  const Group group = devices(1);
  if (group.ranks().size() == 1) GTEST_SKIP() << "needs several ranks";
  Farm farm(group);
  expect_error<UsageError>([&] { farm.run(group.ranks().rank(), same, negated, forget); },
                           {"give all the same number"});
  const auto as_text = [](Worker& /*worker*/, Index task) { return std::to_string(task); };
  expect_error<UsageError>(
      [&] { farm.run(3, same, as_text, [](Index /*task*/, const std::string& /*text*/) {}); },
      {"pk::Shipping"});
}

TEST(FarmOnRanks, ACollectorBringsEveryRanksBytesToTheFirstInOrder) {
  const Ranks ranks = devices(1).ranks();
  std::vector<std::vector<std::size_t>> sizes(ranks.size());
  Collector collector(ranks, [&](Index sender, std::span<const std::byte> bytes) {
    sizes[sender].push_back(bytes.size());
    return 100 + sender;
  });
  collector.tell(ranks.rank(), Ranks::Bytes(5));
  EXPECT_EQ(collector.ask(ranks.rank()), 100 + ranks.rank());
  collector.tell(ranks.rank(), Ranks::Bytes(70'000));
  collector.finish();
  using Sizes = std::vector<std::size_t>;
  EXPECT_THAT(sizes, testing::Each(ranks.rank() == 0 ? Sizes{5, 0, 70'000} : Sizes{}));
}

}  // namespace
}  // namespace pk::test
