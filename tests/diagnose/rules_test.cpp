// Hand-built traces. Each expected figure follows from the numbers in its test.
#include <gmock/gmock.h>

#include <polykos/support/error.hpp>

#include "diagnose/script.hpp"

namespace pk::test {
namespace {

using diagnose::Cause;
using diagnose::Direction;
using diagnose::Explanation;
using diagnose::Finding;
using testing::AllOf;
using testing::HasSubstr;

constexpr std::int64_t mib = 1 << 20;
constexpr double rounding = 1e-9;

/// Expects these causes and microseconds in this order, and no other but start-up.
void expect_findings(const Explanation& explanation,
                     const std::vector<std::pair<std::string, double>>& expected) {
  std::vector<std::pair<std::string, double>> found;
  for (const Finding& finding : explanation.findings) {
    if (finding.cause == Cause::start_up) continue;
    found.emplace_back(cause_name(finding.cause), std::round(finding.seconds_lost * 1e8) / 100);
    EXPECT_NE(finding.cuda_fix, "");
    EXPECT_NE(finding.polykos_fix, "");
  }
  ASSERT_EQ(found, expected);
}

TEST(Rules, AFullQueueHasNoFinding) {
  Script script(2);
  for (int step = 0; step < 10; ++step) {
    for (const int device : {0, 1}) {
      const double call = 10 * step + 5 * device;
      script.kernel("relax", {device}, {call, call + 4, 100. + 1000 * step, 1100. + 1000 * step});
    }
  }
  const Explanation explanation = script.explain();
  expect_findings(explanation, {});
  EXPECT_NEAR(explanation.seconds, 0.01, rounding);
  EXPECT_NEAR(explanation.factors.parallel, 1, rounding);
  EXPECT_THAT(explanation.verdict, HasSubstr("No cause"));
}

class Exchange : public testing::TestWithParam<bool> {};
INSTANTIATE_TEST_SUITE_P(KnownAddresses, Exchange, testing::Bool());

TEST_P(Exchange, ThroughTheHostCostsBothLegs) {
  Script script(2);
  const auto address = [&](int half) { return GetParam() ? (half + 1) * 8 * mib : 0; };
  for (int step = 0; step < 5; ++step) {
    const double now = 1000 * step;
    for (const int device : {0, 1}) {
      const Script::Place place{device, 0, device};
      script.kernel("phase", place, now, now + 600);
      script.copy(Direction::download, place, now + 600, now + 800, 8 * mib, address(device));
      script.copy(Direction::upload, place, now + 800, now + 1000, 8 * mib, address(1 - device));
    }
  }
  const Explanation explanation = script.explain();
  expect_findings(explanation, {{"host-staged-exchange", 2000}});
  EXPECT_EQ(explanation.findings[0].count, 20);
  EXPECT_EQ(explanation.findings[0].bytes, 160 * mib);
  EXPECT_NEAR(explanation.factors.communication, 0.6, rounding);
  EXPECT_THAT(explanation.verdict, AllOf(HasSubstr("40%"), HasSubstr("host-staged-exchange")));
}

TEST_P(Exchange, IsNotAPipelineOfEqualChunks) {
  Script script(1);
  for (int chunk = 0; chunk < 6; ++chunk) {
    const double now = 1000 * chunk;
    const Script::Place place{0, chunk % 2};
    const std::uint64_t address = GetParam() ? (chunk + 1) * 8 * mib : 0;
    script.copy(Direction::upload, place, now, now + 200, 8 * mib, address);
    script.kernel("filter", place, now + 200, now + 800);
    script.copy(Direction::download, place, now + 800, now + 1000, 8 * mib, address);
  }
  expect_findings(script.explain(), {});
}

TEST(Rules, APageableCopyLosesWhatAPinnedOneWouldSave) {
  Script script(1);
  script.copy(Direction::upload, {}, 0, 4000, 40'000'000).is_pageable = true;
  script.kernel("use", {}, 4000, 5000);
  expect_findings(script.explain(), {{"pageable-copy", 2400}});
  script.copy(Direction::upload, {}, 5000, 5100, 4'000'000);
  expect_findings(script.explain(), {{"pageable-copy", 3000}});
}

TEST(Rules, ACopyBehindAKernelCostsNothing) {
  Script script(1);
  script.kernel("long", {}, 0, 5000);
  script.copy(Direction::upload, {0, 1}, 500, 4500, 40 * mib).is_pageable = true;
  expect_findings(script.explain(), {});
}

TEST(Rules, ASmallKernelBesideACopyCostsNothing) {
  Script script(1);
  script.copy(Direction::upload, {0, 1, 1}, 0, 5000, 250 * mib);
  script.kernel("small", {}, {500, 501, 502, 4500}, 1);
  expect_findings(script.explain(), {});
}

TEST(Rules, ABulkReadbackIncludesTheSearchAndIsNotAlsoPageable) {
  Script script(1);
  for (int step = 0; step < 3; ++step) {
    const double now = 4000 * step;
    script.kernel("evaluate", {}, {now, now, now, now + 100});
    script.copy(Direction::download, {}, now + 100, now + 3000, 32 * mib).is_pageable = true;
  }
  const Explanation explanation = script.explain();
  expect_findings(explanation, {{"bulk-readback", 3 * 2900 + 2 * 1000}});
  EXPECT_THAT(explanation.findings[0].evidence, AllOf(HasSubstr("96"), HasSubstr("cudaMemcpy")));
}

TEST(Rules, TheAnswerOfALongRunIsNoBulkReadback) {
  Script script(1);
  script.kernel("relax", {}, 0, 5000);
  script.copy(Direction::download, {}, 5000, 7000, 100 * mib);
  expect_findings(script.explain(), {});
}

Script waiting_after_each_kernel(const std::string& wait) {
  Script script(1);
  for (int step = 0; step < 11; ++step) {
    const double now = 50 * step;
    script.kernel("step", {}, {now - 8, now - 3, now, now + 38});
    script.host(wait, now - 2, now + 41);
  }
  return script;
}

TEST(Rules, AWaitInTheLoopCostsTheWholeGap) {
  const Explanation explanation = waiting_after_each_kernel("cudaDeviceSynchronize").explain();
  expect_findings(explanation, {{"device-wide-sync", 120}});
  EXPECT_EQ(explanation.findings[0].subject, "cudaDeviceSynchronize");
  EXPECT_EQ(explanation.findings[0].count, 11);
  expect_findings(waiting_after_each_kernel("cudaStreamSynchronize").explain(),
                  {{"launch-bound", 120}});
}

Script two_threads_with_half_a_device_each(bool on_default_stream) {
  Script script(1);
  for (int turn = 0; turn < 10; ++turn) {
    const Script::Times times{10. * turn, 10. * turn + 5, 200. + 500 * turn, 700. + 500 * turn};
    script.kernel("half", {0, 0, turn % 2}, times, 50).on_default_stream = on_default_stream;
  }
  return script;
}

TEST(Rules, TheDefaultStreamCostsTheOverlap) {
  expect_findings(two_threads_with_half_a_device_each(true).explain(), {{"default-stream", 2500}});
}

TEST(Rules, TooLittleWorkIsTheEmptyShareOfTheDevice) {
  const Explanation explanation = two_threads_with_half_a_device_each(false).explain();
  expect_findings(explanation, {{"too-little-work", 2500}});
  EXPECT_THAT(explanation.findings[0].evidence, HasSubstr("50 blocks for 100 multiprocessors"));

  Script side_by_side(1);
  for (const int stream : {0, 1}) side_by_side.kernel("half", {0, stream}, {0, 1, 5, 505}, 50);
  expect_findings(side_by_side.explain(), {});
}

Script tiny_kernels(int threads) {
  Script script(1);
  for (int launch = 0; launch <= 100; ++launch) {
    const double now = 8 * launch;
    const int thread = launch % threads;
    script.kernel("tiny", {0, thread, thread}, {now - 8 * threads + 1, now, now, now + 2});
  }
  return script;
}

TEST(Rules, LaunchesBoundALoopOfTinyKernels) {
  expect_findings(tiny_kernels(1).explain(), {{"launch-bound", 600}});
}

TEST(Rules, ThreadsInEachOthersWayContend) {
  const Explanation explanation = tiny_kernels(4).explain();
  expect_findings(explanation, {{"thread-contention", 600}});
  EXPECT_THAT(explanation.findings[0].evidence, HasSubstr("4 threads"));
}

TEST(Rules, TracingIsTakenOutOfALaunchBoundLoopAndSaidSo) {
  Script script = tiny_kernels(1);
  script.trace.plain_cost.call = 1500;
  const Explanation explanation = script.explain();
  expect_findings(explanation, {{"launch-bound", 450}});
  EXPECT_NEAR(explanation.tracing_seconds, 150e-6, rounding);
  EXPECT_NEAR(explanation.seconds, 652e-6, rounding);
  EXPECT_THAT(explanation.notes, testing::ElementsAre(HasSubstr("150 us")));
}

TEST(Rules, TracingIsTakenOutOfAGraphForEachNode) {
  Script script(1);
  for (int node = 0; node <= 100; ++node) {
    Script::Event& event = script.kernel("node", {}, {-9, -1, 5. * node, 5. * node + 2});
    event.in_graph = true;
    event.correlation = 1;
  }
  script.trace.plain_cost.node = 1000;
  expect_findings(script.explain(), {{"too-little-work", 300 - 101}});
}

TEST(Rules, TheTracersPauseIsNoHostGap) {
  Script script(1);
  script.kernel("step", {}, 0, 1000);
  script.host("tracer", 1000, 2999, 0, Script::Kind::overhead);
  script.kernel("step", {}, 3000, 4000);
  expect_findings(script.explain(), {});
  EXPECT_NEAR(script.explain().seconds, 2001e-6, rounding);
}

TEST(Rules, AHostGapNamesTheFileOrTheNextKernel) {
  Script script(1);
  for (int task = 0; task < 4; ++task) script.kernel("solve", {}, 3001 * task, 3001 * task + 1000);
  expect_findings(script.explain(), {{"host-gap", 6000}});
  EXPECT_THAT(script.explain().findings[0].evidence,
              AllOf(HasSubstr("'solve' runs 4 times"), HasSubstr("waits 6 ms")));
  for (int task = 0; task < 3; ++task) {
    script.host("write x.h5", 3001 * task + 1000, 3001 * task + 2900, 0, Script::Kind::file).bytes =
        9;
  }
  expect_findings(script.explain(), {{"host-gap", 6000}});
  EXPECT_EQ(script.explain().findings[0].subject, "write x.h5");
  EXPECT_EQ(script.explain().findings[0].bytes, 27);
}

Script allocating_before_each_of(int steps) {
  Script script(1);
  for (int step = 0; step < steps; ++step) {
    const double now = 1000 * step;
    script.host("cudaMalloc", now, now + 300);
    script.kernel("step", {}, now + 301, now + 900);
    script.host("cudaFree", now + 302, now + 1000);
  }
  return script;
}

TEST(Rules, AllocationIsAtFaultOnlyInALoop) {
  const Explanation explanation = allocating_before_each_of(11).explain();
  expect_findings(explanation, {{"allocation-in-loop", 4000}});
  EXPECT_EQ(explanation.findings[0].subject, "cudaMalloc");
  expect_findings(allocating_before_each_of(2).explain(), {});
}

TEST(Rules, ALateStartCostsItsDelayOnce) {
  for (const double length : {100., 20000., 90000.}) {
    Script script(2);
    script.kernel("add", {0}, 0, length);
    script.kernel("add", {1}, 50000, 50000 + length);
    const Explanation explanation = script.explain();
    expect_findings(explanation, {{"late-start", 50000}});
    EXPECT_THAT(explanation.findings[0].evidence, HasSubstr("50 ms late on device 1, because"));
  }
}

TEST(Rules, ALateStartMayBeTheDriversOrAStreams) {
  Script script(1);
  script.kernel("add", {0, 0}, 0, 100);
  script.kernel("add", {0, 1}, {10, 15, 50100, 50200});
  expect_findings(script.explain(), {{"late-start", 50000}});
  EXPECT_THAT(script.explain().findings[0].evidence, HasSubstr("in time"));
}

TEST(Rules, ANewStreamForEachTaskIsNoLateStart) {
  Script script(1);
  for (int task = 0; task < 4; ++task)
    script.kernel("k", {0, task}, 3001 * task, 3001 * task + 1000);
  expect_findings(script.explain(), {{"host-gap", 6000}});
}

TEST(Rules, ImbalanceIsTheLongestShareLessTheMean) {
  for (const bool has_thread_each : {false, true}) {
    Script script(2);
    for (int step = 0; step < 5; ++step) {
      const double now = 1000 * step;
      script.kernel("share", {0}, {now, now, now, now + 1000});
      script.kernel("share", {1, 0, has_thread_each ? 1 : 0}, {now, now, now, now + 400});
      script.host("cudaStreamSynchronize", now + 1, now + 1000);
    }
    const Explanation explanation = script.explain();
    expect_findings(explanation, {{"imbalance", 1500}});
    EXPECT_NEAR(explanation.factors.load_balance, 0.7, rounding);
    EXPECT_NEAR(explanation.devices[1].waiting, 3000e-6, rounding);
    EXPECT_NEAR(explanation.devices[1].idle, 0, rounding);
  }
}

TEST(Rules, DevicesThatTakeTurnsAreNeitherLateNorUneven) {
  Script script(4);
  for (int turn = 0; turn < 8; ++turn) {
    const double now = 2000 * turn;
    script.kernel("share", {turn % 4}, {now, now, now, now + 2000});
    script.host("cudaDeviceSynchronize", now, now + 2000);
  }
  const Explanation explanation = script.explain();
  expect_findings(explanation, {{"serialized-devices", 12000}});
  EXPECT_NEAR(explanation.factors.orchestration, 0.25, rounding);
}

TEST(Rules, StartUpIsKeptApartAndComesLast) {
  Script script(1);
  script.host("cuInit", 0, 300000);
  script.kernel("library check", {}, 310000, 310002);
  script.kernel("solve", {}, 400000, 410000);
  script.host("module loading", 410000, 415000, 0, Script::Kind::set_up);
  script.kernel("solve", {}, 420001, 430000);
  script.host("cudaFree", 440000, 450000);
  const Explanation explanation = script.explain();
  expect_findings(explanation, {{"host-gap", 5000}});
  EXPECT_EQ(explanation.findings.back().cause, Cause::start_up);
  EXPECT_NEAR(explanation.findings.back().seconds_lost, 0.424998, rounding);
  EXPECT_EQ(explanation.findings.back().subject, "cuInit");
}

TEST(Rules, TheTypicalStepIsOfMedianLength) {
  Script script(1);
  for (const double start : {0, 100, 300, 9000}) script.kernel("step", {}, start, start + 50);
  const diagnose::Step step = script.explain().step;
  EXPECT_NEAR(step.seconds, 200e-6, rounding);
  EXPECT_EQ(step.repetitions, 4);
  EXPECT_THAT(step.rows, testing::ElementsAre("device 0, stream 0", "host thread 0"));
  ASSERT_EQ(step.events.size(), 2);
  EXPECT_EQ(step.events[0].name, "step");
  EXPECT_NEAR(step.events[1].start, 199e-6, rounding);
}

TEST(Rules, SimulatedDevicesGetNoFindings) {
  Script script = tiny_kernels(1);
  script.trace.devices[0].kind = "simulated";
  EXPECT_THAT(script.explain().findings, testing::IsEmpty());
  EXPECT_THAT(script.explain().verdict, HasSubstr("simulated"));
}

TEST(Rules, ATraceWithoutDeviceWorkIsRefused) {
  Script script(1);
  script.host("cudaMalloc", 0, 10);
  EXPECT_THROW(script.explain(), InputError);
}

}  // namespace
}  // namespace pk::test
