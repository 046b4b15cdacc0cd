// Traces of real MPI jobs.
#include <fmt/format.h>

#include <fstream>
#include <map>

#include <polykos/diagnose/explain.hpp>
#include <polykos/diagnose/trace_reader.hpp>

#include "mpi/launch.hpp"

namespace pk::test {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using testing::HasSubstr;

class RankTraces : public Command {
 protected:
  void SetUp() override { REQUIRE_MPI(); }

  Words heat(const std::string& steps = "160") const {
    return {"heat", dataset("u.h5", std::vector<double>(48 * 32, 1.0), {48, 32}), "--steps", steps};
  }
  /// Runs `command` on each rank in a shell, where it is "$@" and the rank is $r.
  static Words per_rank(const std::string& command) {
    return {"sh", "-c", "r=$OMPI_COMM_WORLD_RANK$PMI_RANK; " + command, "sh"};
  }
  json document(const std::string& name) const { return json::parse(std::ifstream(path(name))); }

  static std::vector<json> records(const json& trace, const std::string& name) {
    std::vector<json> found;
    for (const json& event : trace.at("traceEvents")) {
      if (event.at("name") == name) found.push_back(event);
    }
    return found;
  }

  /// Expects that no message arrives before it was sent, and that nearly all have both ends.
  static void expect_causality(const json& trace, double slack) {
    std::map<int, double> sent;
    for (const json& event : records(trace, "messages")) {
      for (const int number : event["args"]["sent"]) sent[number] = event["ts"];
    }
    std::size_t matched = 0;
    for (const json& event : records(trace, "messages")) {
      const double end = event["ts"].get<double>() + event["dur"].get<double>();
      for (const int number : event["args"]["received"]) {
        if (!sent.contains(number)) continue;
        ++matched;
        EXPECT_LE(sent[number], end + slack) << event;
      }
    }
    EXPECT_GE(matched, 40);
    EXPECT_GE(matched + 8, sent.size());
  }
};

TEST_F(RankTraces, AreOneFileInWhichExplainFindsTheNetwork) {
  const Outcome outcome =
      run_ranks(3, "polykos", heat() + Words{"--devices", "2", "--trace", path("t.json")});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(std::distance(fs::directory_iterator(path("")), {}), 2);
  const json trace = document("t.json");
  EXPECT_EQ(trace["metadata"], json({{"complete", true}, {"dropped_events", 0}}));
  EXPECT_THAT(json(records(trace, "thread_name")).dump(), HasSubstr("rank 2, device 1 compute"));
  expect_causality(trace, 0);

  const json devices = json_of({"explain", path("t.json")})["devices"];
  ASSERT_EQ(devices.size(), 6);
  for (int device = 0; device < 6; ++device) EXPECT_EQ(devices[device]["rank"], device / 2);

  // Simulated devices get no findings, so they pose as GPUs here.
  diagnose::Trace read = diagnose::read_trace({path("t.json")});
  for (diagnose::TracedDevice& device : read.devices) device.kind = "gpu";
  const diagnose::Explanation explanation = diagnose::explain(read);
  for (const diagnose::DeviceTime& time : explanation.devices) {
    EXPECT_GT(time.network, 0);
    EXPECT_NEAR(time.computing + time.copying + time.network + time.waiting + time.idle,
                explanation.seconds, 1e-9);
  }
}

TEST_F(RankTraces, NeedTheVariableOnOneRankOnly) {
  const Outcome outcome = run_program(
      "example_first_program", {},
      launcher(2) + per_rank("[ $r = 0 ] && export POLYKOS_TRACE=" + path("t.json") + R"(; "$@")"));
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(records(document("t.json"), "rank").size(), 2);
  EXPECT_EQ(document("t.json")["metadata"]["complete"], true);
}

TEST_F(RankTraces, ShareOneClockThoughAMachinesIsAnHourAhead) {
  const std::string ahead = "unshare --time --monotonic 3600 ";
  if (run_program("polykos", {"--version"}, per_rank(ahead + R"("$@")")).status != 0) {
    GTEST_SKIP() << "this user cannot make a time namespace";
  }
  // The merged file, and the join of each process's own.
  const Outcome outcome =
      run(Words{"explain", "--json", "--trace", path("joined.json"), "--"} +
          launcher(2, Transport::loopback_tcp) +
          per_rank(fmt::format(R"([ $r = 0 ] || exec {}"$@"; "$@")", ahead)) +
          Words{built_program("polykos")} + heat() + Words{"--trace", path("t.json")});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const json live = json::parse(outcome.out);
  EXPECT_LT(live["seconds"].get<double>() + live["start_up_seconds"].get<double>(), 600);
  for (const char* name : {"t.json", "joined.json"}) {
    const json trace = document(name);
    for (const json& record : records(trace, "rank")) {
      const json& place = record["args"];
      const double error = place["clock_error_ns"];
      EXPECT_NEAR(place["clock_offset_ns"], place["rank"] == 0 ? 0 : 3600e9, error + 1);
      if (place["rank"] == 1) expect_causality(trace, error / 1000 + 0.01);
    }
    const json saved = json_of({"explain", path(name)});
    EXPECT_EQ(saved["devices"].back()["rank"], 1);
    EXPECT_NEAR(saved["seconds"], live["seconds"], 1e-6) << name;
  }
}

TEST_F(RankTraces, StayValidWhenARankIsKilled) {
  const std::string kill_when_under_way = fmt::format(
      R"([ $r = 0 ] && exec "$@"; "$@" & until grep -qs '"kernel".*"pid":2' {}; do sleep 0.05; done
      kill -STOP $!; sleep 0.3; kill -KILL $!; wait $!)",
      path("t.json"));
  const Outcome outcome = run_program("polykos", heat("2^40") + Words{"--trace", path("t.json")},
                                      launcher(2) + per_rank(kill_when_under_way));
  EXPECT_EQ(outcome.status, 128 + 9) << outcome.err;
  EXPECT_THAT(json_of({"explain", path("t.json")})["notes"].dump(), HasSubstr("without closing"));
}

TEST_F(RankTraces, AreRefusedInOneLineWhereARankCannotSeeTheFile) {
  for (const char* folder : {"0", "1"}) fs::create_directory(path(folder));
  const Outcome outcome = run_program("polykos", heat() + Words{"--trace", "t.json"},
                                      launcher(2) + per_rank("cd " + path("$r") + R"(; "$@")"));
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err, HasSubstr("rank 1 does not see the file"));
  EXPECT_EQ(std::ranges::count(outcome.err, '\n'), 1) << outcome.err;
  EXPECT_TRUE(fs::is_empty(path("1")));
}

}  // namespace
}  // namespace pk::test
