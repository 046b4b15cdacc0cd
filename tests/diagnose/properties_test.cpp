// What must hold for any trace, however senseless.
#include <gtest/gtest.h>

#include <array>
#include <random>

#include "diagnose/script.hpp"

namespace pk::test {
namespace {

using diagnose::Explanation;
using diagnose::Trace;

constexpr int seeds = 800;
constexpr double tolerance = 1e-9;

/// Whole microseconds, from very short to long, so that every rule and every tie comes up.
Trace random_trace(int seed) {
  std::mt19937 random(seed);
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  const auto length = [&] { return static_cast<double>(below(1 << below(13))); };
  const int devices = 1 + below(4);
  const int threads = 1 + below(3);
  const std::array calls{"cudaMalloc", "cudaDeviceSynchronize", "cudaStreamSynchronize", "cuInit"};
  const std::array kinds{Script::Kind::call, Script::Kind::call, Script::Kind::file,
                         Script::Kind::overhead, Script::Kind::set_up};
  const bool has_ranks = seed % 2 == 1;
  Script script(devices);
  script.trace.plain_cost.call = 1000 * below(3);
  double now = 0;
  for (int count = 1 + below(60); count > 0; --count, now += length()) {
    Script::Place place{below(devices), below(3), below(threads)};
    if (has_ranks) place.thread = place.device;
    const double start = now + length();
    const double end = start + 1 + length();
    Script::Event* work = nullptr;
    if (below(3) > 0) {
      const Script::Times times{now, now + below(20), start, end};
      work = &script.kernel(std::to_string(below(3)), place, times, static_cast<float>(below(200)));
    } else {
      const auto direction = static_cast<diagnose::Direction>(1 + below(4));
      work = &script.copy(direction, place, start, end, 1 << 4 * below(7), below(3));
      work->is_pageable = below(2) == 0;
    }
    work->is_for_mpi = has_ranks && work->kind == Script::Kind::copy && below(2) == 0;
    work->on_default_stream = place.stream == 0;
    work->in_graph = below(5) == 0;
    if (below(8) == 0) work->correlation = 0;
    if (below(2) == 0)
      script.host(calls[below(4)], now, now + length(), place.thread, kinds[below(5)]);
    if (below(9) == 0)
      script.host("wait", now, start, 99, Script::Kind::wait).device = place.device;
    if (!has_ranks) continue;
    const double call = now + length();
    script.messages(below(devices), call, call + length(), {below(9)}, {below(9)});
  }
  if (has_ranks) script.make_ranks();
  return script.trace;
}

TEST(Properties, EverySecondIsBookedOnce) {
  for (int seed = 0; seed < seeds; ++seed) {
    SCOPED_TRACE(seed);
    const Trace trace = random_trace(seed);
    const Explanation result = diagnose::explain(trace);
    for (const diagnose::DeviceTime& device : result.devices) {
      EXPECT_GE(
          std::min({device.computing, device.copying, device.network, device.waiting, device.idle}),
          -tolerance);
      EXPECT_NEAR(device.computing + device.copying + device.network + device.waiting + device.idle,
                  result.seconds, tolerance);
    }
    const diagnose::Factors& factors = result.factors;
    EXPECT_NEAR(factors.load_balance * factors.communication * factors.orchestration,
                factors.parallel, tolerance);
    double lost = 0;
    double previous = result.seconds;
    for (const diagnose::Finding& finding : result.findings) {
      EXPECT_NE(finding.evidence, "");
      if (finding.cause == diagnose::Cause::start_up) continue;
      EXPECT_LE(finding.seconds_lost, previous + tolerance);
      lost += previous = finding.seconds_lost;
    }
    EXPECT_LE(lost, result.seconds + tolerance);
  }
}

TEST(Properties, FullKernelsAreNeverLostAndAreCountedAsAGridOfMicrosecondsDoes) {
  for (int seed = 0; seed < seeds; ++seed) {
    SCOPED_TRACE(seed);
    Trace trace = random_trace(seed);
    std::vector<std::vector<bool>> computes(trace.devices.size(), std::vector<bool>(1 << 18));
    for (diagnose::Event& event : trace.events) {
      if (!event.computes()) continue;
      event.blocks = 100;
      std::fill_n(computes[event.device].begin() + event.start / 1000, event.duration() / 1000,
                  true);
    }
    double expected = 0;
    for (const auto& grid : computes) {
      expected += 1e-6 * static_cast<double>(std::count(grid.begin(), grid.end(), true));
    }
    const Explanation result = diagnose::explain(trace);
    double computing = 0;
    for (const diagnose::DeviceTime& device : result.devices) computing += device.computing;
    EXPECT_NEAR(computing, expected, tolerance);
    double lost = 0;
    for (const diagnose::Finding& finding : result.findings) {
      if (finding.cause != diagnose::Cause::start_up) lost += finding.seconds_lost;
    }
    EXPECT_LE(lost + computing / static_cast<double>(result.devices.size()),
              result.seconds + tolerance);
  }
}

TEST(Properties, NeitherTheOrderOfEventsNorTheClocksOriginMatters) {
  for (int seed = 0; seed < seeds; ++seed) {
    SCOPED_TRACE(seed);
    Trace trace = random_trace(seed);
    const Explanation before = diagnose::explain(trace);
    std::shuffle(trace.events.begin(), trace.events.end(), std::mt19937(seed));
    for (diagnose::Event& event : trace.events) {
      event.start -= 987'654'321;
      event.end -= 987'654'321;
    }
    const Explanation after = diagnose::explain(trace);
    ASSERT_EQ(after.findings.size(), before.findings.size());
    for (std::size_t rank = 0; rank < after.findings.size(); ++rank) {
      EXPECT_EQ(after.findings[rank].seconds_lost, before.findings[rank].seconds_lost);
      EXPECT_EQ(after.findings[rank].evidence, before.findings[rank].evidence);
    }
  }
}

}  // namespace
}  // namespace pk::test
