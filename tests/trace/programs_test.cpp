#include <gmock/gmock.h>

#include <cstdlib>

#include <polykos/trace/location.hpp>

#include "support/devices.hpp"
#include "trace/trace.hpp"
#include "workloads/program.hpp"

namespace pk::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::Not;

class TracedPrograms : public Command {
 protected:
  Words injection() const {
    Words variables;
    for (const auto& [name, value] : trace_environment(folder_.path())) {
      variables.push_back(Words::value_type(name).append("=").append(value));
    }
    return variables;
  }

  std::vector<Trace> traces() const {
    std::vector<Trace> found;
    for (const auto& file : fs::directory_iterator(folder_.path())) {
      found.emplace_back(file.path()).expect_well_formed();
    }
    return found;
  }

  static Outcome run_example(const Words& arguments, const Words& environment) {
    return run_program("example_first_program", Words{"--devices", "2"} + arguments, environment);
  }

  static void expect_example(const Trace& trace) {
    trace.expect_well_formed();
    EXPECT_EQ(trace.count({{"ph", "M"}, {"name", "device"}}), 2);
    EXPECT_EQ(trace.count({{"name", "group"}, {"devices", 2}}), 1);
    for (const int device : {0, 1})
      EXPECT_GE(trace.count({{"name", "fill"}, {"device", device}}), 1);
  }

 private:
  TemporaryFolder folder_;
};

TEST_F(TracedPrograms, TakeTheFlagBeforeTheVariable) {
  const Words variable{"POLYKOS_TRACE=" + path("variable.json")};
  EXPECT_EQ(run_example({"--trace", path("flag.json")}, variable).status, 0);
  expect_example(Trace(path("flag.json")));
  EXPECT_FALSE(fs::exists(path("variable.json")));
  EXPECT_EQ(run_example({}, variable).status, 0);
  expect_example(Trace(path("variable.json")));
}

TEST_F(TracedPrograms, PutTheirProcessNumberInTheName) {
  const TemporaryFolder folder;
  run_example({"--trace", folder / "run-%p.json"}, {});
  const fs::path file = fs::directory_iterator(folder.path())->path();
  EXPECT_EQ(file.filename(), "run-" + Trace(file).header().at("pid").dump() + ".json");
}

TEST_F(TracedPrograms, KeepTheirLabelsAndOwnTraceUnderInjection) {
  EXPECT_EQ(run_example({"--trace", path("own.json")}, injection()).err, "");
  ASSERT_EQ(traces().size(), 1);
  expect_example(traces().front());
  expect_example(Trace(path("own.json")));
}

TEST_F(TracedPrograms, LoadNoTracerUnlessAsked) {
  const std::string loaded = run_example({}, {"LD_DEBUG=files"}).err;
  EXPECT_THAT(loaded, HasSubstr("libc.so"));
  EXPECT_THAT(loaded, Not(HasSubstr("cupti")));
  EXPECT_THAT(loaded, Not(HasSubstr("polykos_tracer")));
}

TEST_F(TracedPrograms, TheCommandRecordsItsFilesAndKeepsItsDigest) {
  const Words heat{"heat", dataset("plate.h5", std::vector(400, 1.5), {20, 20}), "--steps", "9"};
  EXPECT_EQ(json_of(heat + Words{"--trace", path("t.json"), "--output", path("u.h5")}).at("digest"),
            json_of(heat).at("digest"));
  const Trace trace(path("t.json"));
  trace.expect_well_formed();
  EXPECT_GT(trace.count({{"cat", "io"}, {"name", "read plate.h5"}}), 0);
  EXPECT_GT(trace.count({{"cat", "io"}, {"name", "write u.h5"}}), 0);
  expect_refusal(heat + Words{"--trace", path("no/t.json")}, 3, {"no/t.json"});
}

TEST_F(TracedPrograms, InjectionRecordsAProgramThatKnowsNothingOfPolykos) {
  SKIP_UNLESS_GPU("CUPTI traces CUDA");
  if (std::getenv("POLYKOS_RIG_PEERS") != nullptr) {
    GTEST_SKIP() << "the rig replaces cudaMalloc and cudaDeviceSynchronize";
  }
  const Outcome outcome = run_program("plain_cuda_program", {}, injection());
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  ASSERT_EQ(traces().size(), 1);
  const Trace trace = traces().front();
  const auto only = [&](const Json& members) {
    const auto found = trace.with(members);
    EXPECT_EQ(found.size(), 1) << members;
    return found.empty() ? Json::object() : found.front();
  };
  const auto call_of = [&](const Json& work) {
    return only({{"cat", "call"}, {"correlation", work.at("correlation")}});
  };

  const Json up = only({{"direction", "h2d"}, {"from", "pageable"}, {"bytes", 4000}});
  const Json down = only({{"direction", "d2h"}, {"to", "pinned"}, {"bytes", 3000}});
  EXPECT_EQ(up.at("host_address"), Json::parse(outcome.out));
  EXPECT_EQ(call_of(up).at("name"), "cudaMemcpy");
  EXPECT_NE(call_of(up).at("tid"), call_of(down).at("tid"));
  EXPECT_LT(start_of(call_of(down)), end_of(down));
  only({{"name", "cudaMalloc"}, {"bytes", 5000}});
  only({{"cat", "memset"}, {"bytes", 5000}});
  only({{"name", "cudaDeviceSynchronize"}});
  only({{"name", "spin(long long)"}, {"blocks", 3}, {"threads", 64}, {"default_stream", true}});
  EXPECT_EQ(trace.count({{"name", "in_graph()"}, {"graph", true}}), 3);

  const Json leader = only({{"name", "spin(long long)"}, {"blocks", 5}});
  const Json follower = only({{"name", "follow()"}, {"blocks", 2}});
  EXPECT_FALSE(leader.contains("default_stream"));
  EXPECT_EQ(trace.count({{"name", "device"}, {"kind", "slice"}, {"sms", 16}}), 2);
  EXPECT_NE(leader.at("device"), follower.at("device"));
  only({{"name", "cudaStreamSynchronize"}, {"stream", follower.at("stream")}});
  const Json wait = only({{"cat", "wait"}, {"for", {leader.at("device")}}});
  EXPECT_NEAR(end_of(wait), start_of(follower), 1e-3);
}

TEST_F(TracedPrograms, InjectionReachesChildProcesses) {
  SKIP_UNLESS_GPU("CUPTI traces CUDA");
  // The words after the variables are what `env` runs, so the shell gets the program as $0.
  const Words shell{"sh", "-c", R"("$0" && "$0")"};
  EXPECT_EQ(run_program("plain_cuda_program", {}, injection() + shell).status, 0);
  const std::vector<Trace> found = traces();
  ASSERT_EQ(found.size(), 2);
  for (const Trace& trace : found) EXPECT_EQ(trace.count({{"cat", "kernel"}}), 7);
}

}  // namespace
}  // namespace pk::test
