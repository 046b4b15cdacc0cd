#include <gmock/gmock.h>

#include <fstream>
#include <thread>

#include <polykos/support/error.hpp>
#include <polykos/trace/detail/tracer.hpp>

#include "support/expect_error.hpp"
#include "support/files.hpp"
#include "trace/trace.hpp"

namespace pk::test {
namespace {

using namespace detail;

class SharedTraces : public testing::Test {
 protected:
  void create(int ranks) const { SharedTraceFile::create(path, header, ranks); }
  TraceTarget target(int rank, std::int64_t clock_ahead = 0) const {
    return {path, TraceShare{rank, header, origin + clock_ahead}};
  }

  TemporaryFolder folder;
  std::filesystem::path path = folder / "trace.json";
  std::int64_t origin = trace_clock();
  std::string header = trace_header(true, origin, true);
  std::int64_t later = origin + 1'000'000'000'000;
};

TEST_F(SharedTraces, HoldEveryEventOfRanksThatWriteAtOnce) {
  constexpr int ranks = 4;
  constexpr int events = 3000;
  const std::string name = ",\"pid\":5,\"ts\":1.5,\n";
  create(ranks);
  std::vector<std::jthread> threads(ranks);
  for (int rank = 0; rank < ranks; ++rank) {
    threads[rank] = std::jthread([&, rank] {
      Tracer tracer(target(rank, 1'001 * rank), true);
      for (int event = 0; event < events; ++event) {
        tracer.write(HostEvent{"call", name, later, later + 5, 1});
        if (event % 100 == 0) tracer.flush();
      }
      tracer.count_dropped(rank);
    });
  }
  threads.clear();
  const Trace trace(path);
  EXPECT_EQ(trace.footer(), Json({{"complete", true}, {"dropped_events", 0 + 1 + 2 + 3}}));
  EXPECT_EQ(trace.count({{"name", name}, {"pid", 1}, {"ts", 1e9}}), events);
  EXPECT_EQ(trace.count({{"name", name}, {"pid", 4}, {"ts", 999'999'996.997}}), events);
}

TEST_F(SharedTraces, AreIncompleteUntilTheLastRankCloses) {
  create(2);
  Tracer first(target(0), true);
  Tracer second(target(1), true);
  first.close();
  EXPECT_EQ(Trace(path).footer().at("complete"), false);
  expect_error<WriteError>([&] { create(2); }, {"another process"});
  second.close();
  EXPECT_EQ(Trace(path).footer().at("complete"), true);
}

TEST_F(SharedTraces, GetTheEventsFromBeforeTheRanksMet) {
  constexpr int events = 20'000;  // More than one block of the copy.
  Tracer tracer(folder / "own.json", true);
  for (int event = 0; event < events; ++event) {
    tracer.write(HostEvent{"call", "early", later, later, 1});
  }
  create(1);
  tracer.add_file(target(0));
  tracer.close();
  EXPECT_EQ(Trace(path).count({{"name", "early"}, {"pid", 1}, {"ts", 1e9}}), events);
}

TEST_F(SharedTraces, LeaveAnotherJobsFileAlone) {
  std::ofstream(path) << "{}";
  expect_error<WriteError>([&] { const Tracer tracer(target(3), true); }, {"rank 3", "%p"});
  EXPECT_EQ(std::filesystem::file_size(path), 2);
}

}  // namespace
}  // namespace pk::test
