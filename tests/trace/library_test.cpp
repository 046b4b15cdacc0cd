#include <gmock/gmock.h>

#include <polykos/support/error.hpp>
#include <polykos/trace/detail/trace.hpp>

#include "support/devices.hpp"
#include "support/expect_error.hpp"
#include "support/files.hpp"
#include "trace/kernels.hpp"
#include "trace/trace.hpp"

namespace pk::test {
namespace {

class Tracing : public testing::Test {
 protected:
  Trace trace_of(GroupOptions options, const std::function<void(const Group&)>& work) const {
    options.trace = folder / "trace.json";
    work(devices(options));
    Trace trace(options.trace);
    trace.expect_well_formed();
    return trace;
  }

  TemporaryFolder folder;
  bool on_gpu = backend_name() == "cuda";
};

TEST_F(Tracing, RecordsEveryStepOnEveryDeviceWithItsRoute) {
  constexpr int steps = 70;
  const double untraced = smooth(devices(1), steps);
  for (const Route route : {Route::peer, Route::staged, Route::zero_copy}) {
    if (route == Route::peer && !has_peers()) continue;
    GroupOptions options{.devices = 3, .route = route, .overlap = false};
    if (on_gpu && route == Route::staged) options.slice_sms = {8};
    const Trace trace =
        trace_of(options, [&](const Group& group) { EXPECT_EQ(smooth(group, steps), untraced); });
    EXPECT_EQ(trace.header().at("timed"), on_gpu);
    EXPECT_EQ(trace.count({{"ph", "M"}, {"name", "device"}}), 3);
    for (const int device : {0, 1, 2}) {
      EXPECT_EQ(trace.count({{"cat", "kernel"}, {"name", "smooth"}, {"device", device}}), steps);
    }
    for (const auto& [to, from] : {std::pair{0, 1}, {1, 0}, {1, 2}, {2, 1}}) {
      EXPECT_EQ(trace.count({{"cat", "copy"},
                             {"route", name_of(route)},
                             {"direction", route == Route::peer ? "peer" : "h2d"},
                             {"device", to},
                             {"peer", from},
                             {"bytes", 8}}),
                steps);
    }
    EXPECT_EQ(trace.count({{"name", "download u"}, {"direction", "d2h"}, {"bytes", 320}}), 3);
    EXPECT_GT(trace.count({{"cat", "wait"}, {"device", 1}}), 0);
    EXPECT_GT(trace.count({{"name", "polykos wait"}}), 0);
    EXPECT_EQ(trace.count({{"name", "smooth"}, {"graph", true}}) > 3 * steps / 2, on_gpu);
  }
}

TEST_F(Tracing, ShowsAHaloArrivingAfterItsSourceAndBeforeItsReader) {
  SKIP_UNLESS_PEERS("a halo must be one copy");
  for (std::uint64_t seed = 0; seed < (on_gpu ? 1 : 10); ++seed) {
    const Trace trace =
        trace_of({.devices = 2, .route = Route::peer, .overlap = false, .schedule_seed = seed},
                 [](const Group& group) { smooth(group, 20); });
    const auto sources = trace.with({{"cat", "kernel"}, {"name", "copy back"}, {"device", 0}});
    const auto halos = trace.with({{"route", "peer"}, {"device", 1}});
    const auto readers = trace.with({{"cat", "kernel"}, {"name", "smooth"}, {"device", 1}});
    for (std::size_t step = 1; step < 20; ++step) {
      EXPECT_LT(start_of(sources.at(step - 1)), start_of(halos.at(step)));
      EXPECT_LT(start_of(halos.at(step)), start_of(readers.at(step)));
    }
  }
}

TEST_F(Tracing, PutsAFarmsTasksOnTheGroupsDevices) {
  const Trace trace = trace_of({.devices = 2}, [](const Group& group) { run_farm(group, 12, 5); });
  EXPECT_EQ(trace.count({{"ph", "M"}, {"name", "device"}}), 2);
  EXPECT_EQ(trace.count({{"name", "polykos task upload"}, {"direction", "h2d"}, {"bytes", 8}}), 12);
  EXPECT_EQ(trace.count({{"cat", "kernel"}, {"name", "first half"}}), 60);
  EXPECT_EQ(trace.count({{"cat", "kernel"}, {"name", "second half"}}), 60);
}

TEST_F(Tracing, PutsBatchesOnTheirChannelsDevices) {
  const Trace trace = trace_of({.devices = 2}, [](const Group& group) { run_batcher(group, 20); });
  for (const int device : {0, 1}) {
    for (const char* label : {"polykos upload negate", "negate", "polykos download negate"}) {
      EXPECT_EQ(trace.count({{"cat", "kernel"}, {"name", label}, {"device", device}}), 20) << label;
    }
  }
}

TEST_F(Tracing, RecordsFileWorkOnlyWhileATraceIsOpen) {
  const detail::IoSpan before("read", "early.h5");
  const Trace trace = trace_of({.devices = 1}, [](const Group&) {
    detail::IoSpan span("write", "/some/folder/result.h5", 100);
    span.add_bytes(28);
  });
  EXPECT_EQ(trace.count({{"cat", "io"}}), 1);
  EXPECT_EQ(trace.count({{"name", "write result.h5"}, {"bytes", 128}}), 1);
}

TEST_F(Tracing, RefusesABadPathBeforeMakingTheGroup) {
  expect_error<WriteError>([&] { devices({.trace = folder / "no" / "t.json"}); }, {"t.json"});
  expect_error<UsageError>([] { GroupOptions().set("--trace", ""); }, {"--trace"});
}

}  // namespace
}  // namespace pk::test
