#include <cstdlib>

#include "checkpoint/bytes.hpp"
#include "workloads/program.hpp"

namespace pk::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;

/// Each test has a copy of the files of format version 1, which every later release must read.
class FormatOne : public Command {
 protected:
  FormatOne() { fs::copy(SOURCE_DIR "/format1", path("")); }

  Words resuming(const std::string& checkpoint) const {
    return {"--checkpoint", path(checkpoint), "--resume", "--output", path("out.h5")};
  }
  /// A GPU goes on from the host's state with other rounding.
  void expect_resumes(const Words& run, const std::string& checkpoint, const std::string& key,
                      double released) const {
    const auto resumed = json_of(run + resuming(checkpoint) + Words{"--devices", "2"});
    EXPECT_NEAR(resumed[key].get<double>(), released, 1e-7);
    if (!has_gpu()) {
      EXPECT_EQ(resumed["digest"], json_of(run)["digest"]);
    }
  }
  Words heat(const std::string& steps) const {
    return {"heat", path("inputs.h5:/plate"), "--steps", steps};
  }
};

TEST_F(FormatOne, AHeatCheckpointResumesAndAResultIsRead) {
  const auto resumed = json_of(heat("10") + resuming("heat.h5") + Words{"--devices", "2"});
  EXPECT_EQ(resumed["digest"], json_of(heat("10"))["digest"]);
  EXPECT_EQ(stored("out.h5:/u"), stored("result.h5:/u"));
  io::Writer update(path("result.h5"), io::Writer::Mode::update);
  update.commit();
  EXPECT_EQ(stored("out.h5:/u"), stored("result.h5:/u"));
}

TEST_F(FormatOne, SegmentsOfChannelsAreRead) {
  const auto result = json_of(Words{"channels", path("inputs.h5:/signal"), "--taps",
                                    path("inputs.h5:/taps"), "--block", "2"} +
                              resuming("channels.h5"));
  EXPECT_EQ(result["batches"], 0);
  EXPECT_THAT(stored("out.h5:/filtered"), ElementsAre(1, 4, 7, 4, 13, 16));
  EXPECT_THAT(stored("out.h5:/power"), ElementsAre(8.5, 49, 92.5, 256));
}

TEST_F(FormatOne, SegmentsOfSolveAreRead) {
  const auto result =
      json_of(Words{"solve", path("diagonal.mtx"), "--rhs", path("inputs.h5:/taps")} +
              resuming("solve.h5"));
  EXPECT_EQ(result["tasks"][0]["status"], "converged");
  EXPECT_EQ(result["tasks"][0]["method"], "cg");
  EXPECT_THAT(stored("out.h5:/diagonal/x"), ElementsAre(0.5, 0.25));
}

TEST_F(FormatOne, AFilterCheckpointResumes) {
  expect_resumes({"filter", path("series.txt"), "--particles", "256", "--seed", "1"}, "filter.h5",
                 "log_likelihood", -13.95866491);
}

TEST_F(FormatOne, ALatticeCheckpointResumes) {
  expect_resumes({"lattice", path("rule.txt"), "--integrand", "keister", "--dim", "2", "--points",
                  "1024", "--shifts", "8", "--seed", "1"},
                 "lattice.h5", "integral", 1.808185455);
}

TEST_F(FormatOne, AUsersOwnCheckpointResumes) {
  const Outcome resumed = run_program("example_resumable", {path("walk.h5"), "--devices", "3"});
  ASSERT_EQ(resumed.status, 0) << resumed.err;
  EXPECT_EQ(resumed.err, "") << "it must not start afresh";
  EXPECT_NEAR(std::stod(resumed.out), 399.41679731861359, 1e-7);
}

TEST_F(FormatOne, AnImportsMatrixAndColumnAreRead) {
  json_of(
      {"solve", path("imported.h5"), "--rhs", path("inputs.h5:/taps"), "--output", path("out.h5")});
  EXPECT_THAT(stored("out.h5:/diagonal/x"), ElementsAre(0.5, 0.25));
  EXPECT_THAT(stored("imported.h5:/series/1"),
              ElementsAre(0.5, -1.25, 0.75, 2, -0.5, 0.25, -1, 1.5));
}

TEST_F(FormatOne, ATraceIsExplained) {
  const auto explanation = json_of({"explain", path("trace.json")});
  EXPECT_EQ(explanation["program"], "polykos");
  EXPECT_EQ(explanation["timed"], false);
  ASSERT_EQ(explanation["devices"].size(), 2U);
  EXPECT_NEAR(explanation["devices"][0]["computing"].get<double>(), 5.1494e-05, 1e-9);
  EXPECT_NEAR(explanation["devices"][1]["copying"].get<double>(), 1.8366e-05, 1e-9);
}

TEST_F(FormatOne, H5pyReadsOldAndNewCheckpointsAsTheManualSays) {
  const auto succeeds = [](const std::string& line) { return std::system(line.c_str()) == 0; };
  std::string python;
  for (const std::string candidate : {"python3", "/usr/bin/python3"}) {
    if (python.empty() && succeeds(candidate + " -c 'import h5py' 2>/dev/null")) python = candidate;
  }
  if (python.empty()) GTEST_SKIP() << "no Python has h5py";
  json_of(heat("5") + Words{"--checkpoint", path("new.h5"), "--devices", "3"});
  setenv("SCRIPT", SOURCE_DIR "/read_with_h5py.py", 1);
  setenv("FOLDER", path("").c_str(), 1);
  EXPECT_TRUE(succeeds(python + R"( "$SCRIPT" "$FOLDER")"));
}

}  // namespace
}  // namespace pk::test
