#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>
#include <fstream>
#include <random>
#include <thread>

#include <polykos/support/error.hpp>
#include <polykos/trace/detail/tracer.hpp>

#include "support/expect_error.hpp"
#include "support/files.hpp"
#include "trace/trace.hpp"

namespace pk::test {
namespace {

using namespace detail;
namespace fs = std::filesystem;

class TraceFiles : public testing::Test {
 protected:
  static void write_calls(Tracer& tracer, int count, std::string_view name = "call") {
    for (int done = 0; done < count; ++done) tracer.write(HostEvent{"call", name, 0, 0, 1});
  }

  TemporaryFolder folder;
  fs::path path = folder / "trace.json";
};

TEST_F(TraceFiles, AreValidAtEveryMomentAndHoldLittleBack) {
  Tracer tracer(path, true);
  EXPECT_EQ(Trace(path).footer().at("complete"), false);
  write_calls(tracer, 10'000);
  EXPECT_GT(Trace(path).count({{"cat", "call"}}), 8000);
  tracer.count_dropped(12);
  tracer.close();
  write_calls(tracer, 5000);
  const Trace trace(path);
  EXPECT_EQ(trace.count({{"cat", "call"}}), 10'000);
  EXPECT_EQ(trace.footer(), Json({{"complete", true}, {"dropped_events", 12}}));
}

TEST_F(TraceFiles, ReplaceALongerOneAndEndWithTheirFooter) {
  std::ofstream(path) << Json{{"traceEvents", std::vector(1000, 7)}};
  Tracer(path, true).close();
  EXPECT_THAT(contents(path), testing::EndsWith("\"complete\":true,\"dropped_events\":0}}\n"));
}

TEST_F(TraceFiles, KeepAnyLabelAsText) {
  const std::vector<std::string> labels{"\"}],<script>\\", "a\nb\tc", "température ∇²",
                                        std::string("\0\x7f", 2)};
  std::mt19937 random(1);
  {
    Tracer tracer(path, true);
    for (const std::string& label : labels) write_calls(tracer, 1, label);
    write_calls(tracer, 1, "cut \xe2\x88");
    for (int turn = 0; turn < 300; ++turn) {
      std::string bytes(random() % 12 + 1, ' ');
      for (char& byte : bytes) byte = static_cast<char>(random());
      write_calls(tracer, 1, bytes);
    }
  }
  const Trace trace(path);
  for (const std::string& label : labels) EXPECT_EQ(trace.count({{"name", label}}), 1) << label;
  EXPECT_EQ(trace.count({{"name", "cut \uFFFD"}}), 1);
  EXPECT_EQ(trace.count({{"cat", "call"}}), 305);
}

TEST_F(TraceFiles, ShowAWaitOnlyWhileIssuedWorkIsHeldBack) {
  {
    Tracer tracer(path, true);
    tracer.number_group_device({}, 0);
    const auto origin = Trace(path).header().at("origin_ns").get<std::int64_t>();
    const std::vector<int> peers{1, 2};
    const auto run = [&](std::int64_t issued, std::int64_t start, std::int64_t end, bool waited) {
      DeviceEvent event{"kernel", "k", origin + start, origin + end};
      event.issued = origin + issued;
      if (waited) event.after = peers;
      tracer.write(event);
    };
    run(0, 1000, 2005, false);
    run(10, 5000, 6000, true);
    run(20, 5900, 7000, true);
    run(8500, 9050, 9100, true);
  }
  const Trace trace(path);
  trace.expect_well_formed();
  const auto waits = trace.with({{"cat", "wait"}, {"for", {1, 2}}});
  ASSERT_EQ(waits.size(), 2);
  EXPECT_EQ(waits[0].at("ts"), 2.005);
  EXPECT_EQ(waits[0].at("dur"), 2.995);
  EXPECT_EQ(waits[1].at("ts"), 8.5);
  EXPECT_EQ(waits[1].at("dur"), 0.55);
}

TEST_F(TraceFiles, NumberGreenContextsApartAndEqualGroupsAlike) {
  Tracer tracer(path, true);
  const DeviceInfo first{DeviceKind::gpu, "a", "", 0, 132};
  const DeviceInfo second{DeviceKind::gpu, "b", "", 1, 132};
  const DeviceInfo slice{DeviceKind::slice, "a", "", 0, 16};
  EXPECT_EQ(tracer.number_other_device(second, 0), 0);
  EXPECT_EQ(tracer.number_other_device(slice, 7), 1);
  EXPECT_EQ(tracer.number_other_device(slice, 8), 2);
  EXPECT_EQ(tracer.number_other_device(slice, 7), 1);
  EXPECT_EQ(tracer.number_group_device(first, 0), 3);
  EXPECT_EQ(tracer.number_group_device(second, 1), 0);
  EXPECT_EQ(tracer.number_group_device(first, 2), 4);
  EXPECT_EQ(tracer.number_group_device(first, 0), 3);
  EXPECT_EQ(tracer.number_other_device(first, 0), 3);
}

TEST_F(TraceFiles, TakeEventsFromManyThreadsAndCopyThemToASecondFile) {
  {
    Tracer tracer(path, true);
    std::vector<std::jthread> threads;
    while (threads.size() < 4) threads.emplace_back([&] { write_calls(tracer, 2000); });
    tracer.add_file(folder / "second.json");
    tracer.add_file(folder / "." / "trace.json");
  }
  EXPECT_EQ(Trace(path).count({{"cat", "call"}}), 8000);
  EXPECT_EQ(Trace(folder / "second.json").with(Json::object()), Trace(path).with(Json::object()));
}

TEST_F(TraceFiles, RefuseAPlaceThatCannotHoldThem) {
  const auto expect_refusal = [](const fs::path& place, const std::string& cause) {
    expect_error<WriteError>([&] { Tracer(place, true).close(); }, {place.filename(), cause});
  };
  expect_refusal(folder / "no" / "trace.json", "No such file");
  expect_refusal(folder.path(), "directory");
  ASSERT_EQ(mkfifo((folder / "fifo").c_str(), 0600), 0);
  expect_refusal(folder / "fifo", "pipe");
  std::ofstream(folder / "data.csv") << "1,2\n";
  expect_refusal(folder / "data.csv", "not JSON");
  EXPECT_EQ(fs::file_size(folder / "data.csv"), 4);
  const Tracer first(path, true);
  expect_refusal(path, "another process");
  EXPECT_EQ(Trace(path).header().at("version"), 1);
}

TEST_F(TraceFiles, StopWithOneWarningAndStayValidWhenTheDiskFills) {
  testing::internal::CaptureStderr();
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{200'000, before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  {
    Tracer tracer(path, true);
    write_calls(tracer, 10'000);
  }
  setrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, handler);
  EXPECT_THAT(testing::internal::GetCapturedStderr(),
              testing::MatchesRegex("polykos: warning: [^\n]*trace.json[^\n]*\n"));
  EXPECT_GT(Trace(path).count({{"cat", "call"}}), 1000);
  EXPECT_EQ(Trace(path).footer().at("complete"), false);
}

TEST(RecentMap, KeepsWhatIsInUseAndNoMoreThanTwiceItsCapacity) {
  RecentMap<int, int> map(50);
  map[-1] = 7;
  for (int key = 0; key < 1000; ++key) {
    map[key] = 2 * key;
    ASSERT_LE(map.size(), 100);
    if (key % 40 == 0) {
      ASSERT_EQ(map[-1], 7);
    }
  }
  EXPECT_EQ(map[960], 1920);
  EXPECT_EQ(map.find(3), nullptr);
}

}  // namespace
}  // namespace pk::test
