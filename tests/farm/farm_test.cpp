#include <gmock/gmock.h>

#include <atomic>
#include <csignal>
#include <latch>
#include <numeric>
#include <set>
#include <thread>

#include <polykos/polykos.hpp>

#include "support/devices.hpp"
#include "support/expect_error.hpp"

namespace pk::test {

using Numbers = std::vector<Index>;
using Pinned = std::span<const Index>;

void queue_doubling(Worker& worker, Index* values, Index count) {
  worker.launch("double", [&](const ExecutionSpace& space) {
    Kokkos::parallel_for(
        "double", Kokkos::RangePolicy<ExecutionSpace>(space, 0, count),
        KOKKOS_LAMBDA(Index i) { values[i] *= 2; });
  });
}

namespace {

using testing::Each;
using testing::ElementsAre;
using testing::Field;

/// task, task + 1, ...; none at all for task 0, and more than the staging ring holds for task 7.
Numbers load(Index task) {
  Numbers numbers(task == 7 ? 1'200'000 : task * 37 % 501);
  std::iota(numbers.begin(), numbers.end(), task);
  return numbers;
}

Pinned twice(Worker& worker, const Numbers& numbers) {
  Index* values = worker.upload(numbers);
  queue_doubling(worker, values, std::ssize(numbers));
  return worker.download(values, std::ssize(numbers));
}

void expect_twice(Index task, Pinned result) {
  EXPECT_TRUE(std::ranges::equal(result, load(task), [](Index a, Index b) { return a == 2 * b; }))
      << "task " << task;
}

Index number(Index task) { return task; }
Index pass_on(Worker& /*worker*/, Index task) { return task; }
void discard(Index /*task*/, Index /*result*/) {}
auto failed(Index task) { return Field(&FarmReport::Failure::task, task); }

TEST(Farm, UploadsThatTravelTogetherArriveWhole) {
  const auto compute = [](Worker& worker, Index task) {
    std::vector<Index*> copies;
    worker.upload_together([&] {
      for (Index part = 0; part < 300; ++part) {
        copies.push_back(worker.upload(load(part)));
        if (part % 50 == 49) worker.allocate<char>(part * task);
      }
      if (task == 2) worker.fence();
    });
    std::vector<Pinned> parts;
    for (Index part = 0; part < std::ssize(copies); ++part) {
      queue_doubling(worker, copies[part], std::ssize(load(part)));
      parts.push_back(worker.download(copies[part], std::ssize(load(part))));
    }
    return parts;
  };
  const FarmReport report =
      Farm(devices(1), {.workers_per_device = 1})
          .run(4, number, compute, [](Index /*task*/, const std::vector<Pinned>& parts) {
            for (Index part = 0; part < 300; ++part) expect_twice(part, parts.at(part));
          });
  EXPECT_EQ(report.stored, 3);
  ASSERT_THAT(report.failures, ElementsAre(failed(2)));
  EXPECT_THAT(report.failures[0].message, testing::HasSubstr("inside upload_together"));
}

TEST(Farm, StoresEveryResultOnceOnTheCallingThread) {
  for (const Wait wait : {Wait::automatic, Wait::block}) {
    Farm farm(devices({.devices = 3, .wait = wait}), {.workers_per_device = 2, .loaders = 2});
    for (const Index count : {60, 0, 1}) {
      std::vector<int> times(count);
      const auto caller = std::this_thread::get_id();
      const FarmReport report = farm.run(count, load, twice, [&](Index task, Pinned result) {
        EXPECT_EQ(std::this_thread::get_id(), caller);
        expect_twice(task, result);
        ++times[task];
      });
      EXPECT_THAT(times, Each(1));
      EXPECT_EQ(report.stored, count);
      EXPECT_TRUE(report.failures.empty() && !report.interrupted);
    }
  }
}

TEST(Farm, SpreadsTasksEvenlyWithSeveralInFlightOnEachDevice) {
  std::latch all_in_flight(6);
  std::vector<int> tasks_on(3);
  const auto meet = [&](Worker& worker, Index /*task*/) {
    all_in_flight.arrive_and_wait();
    return worker.device();
  };
  Farm(devices(3)).run(6, number, meet, [&](Index, DeviceId device) { ++tasks_on[device.index]; });
  EXPECT_THAT(tasks_on, Each(2));
}

TEST(Farm, ALongTaskHoldsNoOtherUp) {
  std::latch others_stored(39);
  const auto compute = [&](Worker& /*worker*/, Index task) {
    if (task == 0) others_stored.wait();
    return task;
  };
  const auto store = [&](Index task, Index /*result*/) {
    if (task != 0) others_stored.count_down();
  };
  EXPECT_EQ(Farm(devices(2), {.workers_per_device = 1}).run(40, number, compute, store).stored, 40);
}

TEST(Farm, LoadsAndComputesAheadOfAStalledWriterButNotWithoutBound) {
  std::atomic<Index> loaded = 0;
  std::atomic<Index> computed = 0;
  Index stored = 0;
  const auto counting_load = [&](Index task) { return ++loaded, load(task); };
  const auto compute = [&](Worker& worker, const Numbers& in) {
    return ++computed, twice(worker, in);
  };
  Farm(devices(1), {.workers_per_device = 1})
      .run(100, counting_load, compute, [&](Index task, Pinned result) {
        while (computed < 4 || loaded < 6) std::this_thread::yield();
        EXPECT_LE(loaded - stored++, 6);
        expect_twice(task, result);
      });
  EXPECT_EQ(stored, 100);
}

TEST(Farm, MemoryIsReusedEvenAsTasksGrow) {
  Farm farm(devices(1), {.workers_per_device = 1});
  Counters counters;
  const auto hold = [&](Worker& worker, Index task) {
    worker.allocate<char>((Index{2} << 20) + task * 100'000);
    counters = worker.group().counters();
    return task;
  };
  farm.run(200, number, hold, discard);
  EXPECT_LT(counters.peak_device_bytes, 3 * 22'000'000 + 100'000);
  const Index allocations = counters.allocations;
  farm.run(200, number, hold, discard);
  EXPECT_EQ(counters.allocations, allocations);
}

TEST(Farm, ATaskThatThrowsFailsAlone) {
  const auto faulty_load = [](Index task) {
    return task == 3 ? throw InputError("bad file") : task;
  };
  const auto compute = [](Worker& worker, Index task) {
    const Pinned result = twice(worker, load(task));
    if (task == 5) worker.launch("fail", [](const ExecutionSpace&) { throw 42; });
    if (task == 8) worker.allocate<double>(Index{1} << 50);
    return result;
  };
  const FarmReport report = Farm(devices(2)).run(30, faulty_load, compute, expect_twice);
  EXPECT_EQ(report.stored, 27);
  ASSERT_THAT(report.failures, ElementsAre(failed(3), failed(5), failed(8)));
  EXPECT_EQ(report.failures[0].message, "bad file");
  EXPECT_THROW(std::rethrow_exception(report.failures[2].error), MemoryError);
}

TEST(Farm, SaysInWordsThatTheHostHadNoMemoryForATask) {
  const auto too_large = [](Index task) { return task == 1 ? throw std::bad_alloc() : task; };
  const FarmReport report = Farm(devices(1)).run(3, too_large, pass_on, discard);
  ASSERT_THAT(report.failures, ElementsAre(failed(1)));
  EXPECT_EQ(report.failures[0].message, "the host is out of memory; use a smaller size");
}

TEST(Farm, JoinsWhatIsWaitingAndRetriesAFailedRoundOneByOne) {
  std::latch backlog(1);
  std::set<std::size_t> sizes;
  const auto counting_load = [&](Index task) {
    if (task == 8) backlog.count_down();
    return task;
  };
  const auto compute = [&](Worker& worker, std::span<Index* const> tasks) {
    while (sizes.empty() && *tasks.back() < 3 && !backlog.try_wait()) std::this_thread::yield();
    sizes.insert(tasks.size());
    std::vector<Pinned> results;
    for (const Index* task : tasks) {
      if (*task == 3) throw std::runtime_error("unlucky");
      results.push_back(twice(worker, load(*task)));
    }
    return results;
  };
  const auto quarter = [](Index /*task*/) { return 0.25; };
  const FarmReport report = Farm(devices(1), {.workers_per_device = 1})
                                .run_joined(30, counting_load, quarter, compute, expect_twice);
  EXPECT_EQ(*sizes.rbegin(), 4U);
  EXPECT_EQ(report.stored, 29);
  EXPECT_THAT(report.failures, ElementsAre(failed(3)));
}

TEST(Farm, AFailedWriteStopsTheRunAndLeavesTheFarmUsable) {
  Farm farm(devices(2));
  const auto full_disk = [](Index, Index) { throw WriteError("the disk is full"); };
  expect_error<WriteError>([&] { farm.run(Index{1} << 40, number, pass_on, full_disk); }, {"full"});
  EXPECT_EQ(farm.run(5, load, twice, expect_twice).stored, 5);
}

TEST(Farm, CtrlCStoresWhatFinishesAbandonsLoopsAndRestoresTheHandler) {
  const auto old_handler = std::signal(SIGINT, SIG_DFL);
  Farm farm(devices(2));
  std::atomic<Index> finished = 0;
  const auto compute = [&](Worker& worker, Index task) {
    if (task == 0) worker.repeat_until([] {}, [] { return false; });
    if (task == 20) std::raise(SIGINT);
    return ++finished;
  };
  const FarmReport report = farm.run(Index{1} << 40, number, compute, discard);
  EXPECT_TRUE(report.interrupted && report.failures.empty());
  EXPECT_EQ(report.stored, finished);
  EXPECT_FALSE(farm.run(3, number, pass_on, discard).interrupted);
  EXPECT_EQ(std::signal(SIGINT, old_handler), SIG_DFL);
}

TEST(Farm, RepeatsAStepUntilTheDeviceSaysStop) {
  const auto compute = [](Worker& worker, Index task) {
    Index* value = worker.upload(Numbers{1});
    const Index replays = worker.group().counters().graph_launches;
    worker.repeat_until([&] { queue_doubling(worker, value, 1); },
                        [&] { return worker.read(value) >> task > 1; });
    EXPECT_EQ(worker.group().counters().graph_launches - replays,
              worker.group().is_simulated() ? 0 : task);
    return worker.read(value);
  };
  const auto check = [](Index task, Index value) { EXPECT_EQ(value, Index{2} << task); };
  EXPECT_EQ(Farm(devices(2)).run(40, number, compute, check).stored, 40);
}

TEST(Farm, RefusesMisuse) {
  expect_error<UsageError>([] { Farm(devices(1), {.workers_per_device = 0}); }, {"workers_per"});
  Farm farm(devices(1));
  expect_error<UsageError>([&] { farm.run(-1, number, pass_on, discard); }, {"-1 tasks"});
  const auto compute = [](Worker& worker, std::span<Index* const> tasks) {
    if (*tasks[0] == 0) worker.repeat_until([&] { worker.allocate<int>(1); }, [] { return true; });
    if (*tasks[0] == 1) worker.launch("wait", [&](const ExecutionSpace&) { worker.fence(); });
    if (*tasks[0] == 2) worker.allocate<int>(-1);
    return Numbers{};
  };
  const auto share = [](Index task) { return task == 4 ? 2.0 : 1.0; };
  const FarmReport report = farm.run_joined(5, number, share, compute, discard);
  const char* causes[] = {"repeated step", "inside a launch", "-1 values", "0 results", "share"};
  ASSERT_EQ(report.failures.size(), std::size(causes));
  for (const auto& failure : report.failures) {
    EXPECT_THAT(failure.message, testing::HasSubstr(causes[failure.task]));
  }
}

}  // namespace
}  // namespace pk::test
