// The rig itself, and what needs it: a GPU that is someone else's, and several UUIDs.
#include <cmath>
#include <filesystem>
#include <ostream>

#include "workloads/program.hpp"

namespace pk::test {
namespace {

using testing::HasSubstr;

class Rig : public Command {
 protected:
  void SetUp() override {
    if (!has_gpu()) GTEST_SKIP() << "needs a GPU, and this build simulates devices";
    if (!std::filesystem::exists(RIG_LIBRARY)) GTEST_SKIP() << "needs CUDA 12.4 or later";
  }

  static Outcome in_rig(const std::string& program, const Words& arguments, const Words& more) {
    const Words rig{"LD_PRELOAD=" RIG_LIBRARY, "POLYKOS_RIG_LOG=", "POLYKOS_RIG_PEERS=1"};
    return run_program(program, arguments, rig + more);
  }
};

struct Mistake {
  std::string name;
  std::string words;
  friend std::ostream& operator<<(std::ostream& out, const Mistake& self) {
    return out << self.name;
  }
};

class Seeded : public Rig, public testing::WithParamInterface<Mistake> {};

TEST_P(Seeded, IsCaughtAndItsCorrectionPasses) {
  const auto& [name, words] = GetParam();
  const Words taken{name == "thread" ? "POLYKOS_RIG_TAKEN=0" : "POLYKOS_RIG_TAKEN="};
  const Outcome wrong = in_rig("rig_mistakes", {name, "wrong"}, taken);
  EXPECT_EQ(wrong.status, 70);
  EXPECT_THAT(wrong.err, HasSubstr(words));
  const Outcome right = in_rig("rig_mistakes", {name, "right"}, taken);
  EXPECT_EQ(right.status, 0) << right.err;
}

INSTANTIATE_TEST_SUITE_P(
    Mistakes, Seeded,
    testing::Values(Mistake{"stream", "on a stream of GPU 1 while GPU 0 is current"},
                    Mistake{"function", "was loaded on GPU 0, and is launched on GPU 1"},
                    Mistake{"event", "event of GPU 0 is recorded on a stream of GPU 1"},
                    Mistake{"time", "between events of GPU 0 and GPU 1"},
                    Mistake{"direction", "on GPU 1 uses memory of GPU 0"},
                    Mistake{"graph", "on GPU 1 uses memory of GPU 0"},
                    Mistake{"fill", "GPU 1 fills memory of GPU 0"},
                    Mistake{"shared", "more shared memory than it was allowed on GPU 1"},
                    Mistake{"thread", "a context is opened on GPU 0"},
                    Mistake{"view", "on GPU 1 uses memory of GPU 0"}),
    testing::PrintToStringParamName());

TEST_F(Rig, NoThreadOpensAGpuThatWasNotChosen) {
  std::vector<double> values(64 * 64);
  for (std::size_t at = 0; at < values.size(); ++at) values[at] = std::sin(static_cast<double>(at));
  const std::string grid = dataset("grid.h5", values, {64, 64});
  const std::string matrix =
      text_file("a.mtx", "%%MatrixMarket matrix coordinate real general\n2 2 2\n1 1 4\n2 2 3\n");
  for (const Words& workload :
       {Words{"solve", matrix},
        {"channels", grid, "--taps", dataset("taps.h5", std::vector{0.25, 0.5, 0.25})},
        {"heat", grid, "--steps", "40", "--checkpoint", path("run.h5"), "--output",
         path("u.h5")}}) {
    const Outcome outcome =
        in_rig("polykos", workload + Words{"--gpus", "2,1"}, {"POLYKOS_RIG_TAKEN=0"});
    EXPECT_EQ(outcome.status, 0) << workload.front() << ": " << outcome.err;
  }
}

TEST_F(Rig, UuidsChooseAndOrderTheVisibleGpus) {
  const std::string third = "GPU-a2a2a2a2-a2a2-a2a2-a2a2-a2a2a2a2a2a2";
  const std::string visible = "CUDA_VISIBLE_DEVICES=" + third + ",GPU-a1a1";
  const Words add{"add", "--size", "99", "--json"};
  EXPECT_THAT(in_rig("polykos", add + Words{"--gpus", "2"}, {visible}).err,
              HasSubstr("the visible ones are 0 (" + third + "), 1 (GPU-a1a1a1a1"));

  const Outcome both = in_rig("polykos", add, {visible, "POLYKOS_RIG_TAKEN=0"});
  ASSERT_EQ(both.status, 0) << both.err;
  EXPECT_EQ(nlohmann::json::parse(both.out).at("devices"), 2);
  const Outcome second =
      in_rig("polykos", add + Words{"--gpus", "GPU-a1"}, {visible, "POLYKOS_RIG_TAKEN=2"});
  ASSERT_EQ(second.status, 0) << second.err;
  EXPECT_EQ(nlohmann::json::parse(second.out).at("digest"),
            nlohmann::json::parse(both.out).at("digest"));
}

TEST_F(Rig, IsNotNeededForTheDriverToTakeAUuid) {
  const Words add{"add", "--size", "99", "--json", "--gpus"};
  const std::string listed = run(add + Words{"999"}).err;
  const std::size_t first = listed.find("(GPU-");
  ASSERT_NE(first, std::string::npos) << listed;
  const std::string uuid = listed.substr(first + 1, 40);
  const Outcome outcome =
      run_program("polykos", add + Words{uuid}, {"CUDA_VISIBLE_DEVICES=" + uuid});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(nlohmann::json::parse(outcome.out).at("devices"), 1);
}

}  // namespace
}  // namespace pk::test
