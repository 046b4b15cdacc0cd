// Each kind of exchange on each route, against the bits of one device. `TwoGpus` needs two physical
// GPUs. `TwoDevices` runs the same on devices that are simulated or share one GPU.
#include <fmt/format.h>

#include <cmath>
#include <ostream>

#include "workloads/program.hpp"

namespace pk::test {
namespace {

struct Crossing {
  bool needs_two_gpus = false;
  std::string route;

  friend std::ostream& operator<<(std::ostream& out, const Crossing& crossing) {
    return out << crossing.route;
  }
};

class OnRoute : public Command, public testing::WithParamInterface<Crossing> {
 protected:
  void SetUp() override {
    const int gpus = has_gpu() ? count_gpus() : 0;
    alone_ = Words{"--devices", "1"} + (gpus > 0 ? Words{"--gpus", "0"} : Words{});
    if (!GetParam().needs_two_gpus) {
      splits_ = {Words{"--devices", "2"} + (gpus > 0 ? Words{"--gpus", "0"} : Words{})};
      return;
    }
    if (gpus == 0) GTEST_SKIP() << "needs two physical GPUs, and this build simulates devices";
    if (gpus == 1) GTEST_SKIP() << "needs two physical GPUs, and CUDA shows one";
    // Backwards too, since what works on CUDA's default GPU may fail on any other.
    splits_ = {{"--gpus", "0,1"}, {"--gpus", "1,0", "--balance", "2,5"}};
    if (gpus > 2) splits_.push_back({"--devices", std::to_string(gpus)});
    if (GetParam().route != "peer") return;
    const Outcome trial = run_program("example_two_phase", splits_[0] + Words{"--route", "peer"});
    if (is_fallback(trial.err)) GTEST_SKIP() << "needs peer copies: " << trial.err;
  }

  /// Expects every split to print what one device prints, and returns that.
  std::string same_output(const std::string& program, const Words& arguments = {}) const {
    std::string expected = output_of(program, arguments + alone_);
    EXPECT_NE(expected, "");
    for (const Words& split : splits_) {
      EXPECT_TRUE(output_of(program, arguments + split) == expected)
          << program << " differs with " << testing::PrintToString(split);
    }
    return expected;
  }

  void expect_same_digest(const Words& arguments) const {
    const auto result_on = [&](const Words& split) {
      return nlohmann::json::parse(output_of("polykos", arguments + split + Words{"--json"}));
    };
    const nlohmann::json expected = result_on(alone_);
    for (const Words& split : splits_) {
      const nlohmann::json result = result_on(split);
      EXPECT_GT(result.at("devices"), 1);
      EXPECT_EQ(result.at("digest"), expected.at("digest")) << testing::PrintToString(split);
    }
  }

  std::string wavy_dataset(const std::vector<Index>& shape) const {
    Index size = 1;
    for (const Index extent : shape) size *= extent;
    std::vector<double> values(size);
    for (Index at = 0; at < size; ++at) values[at] = std::sin(static_cast<double>(at % 1009));
    return dataset("wavy.h5", values, shape);
  }

 private:
  static int count_gpus() {
    return nlohmann::json::parse(run({"add", "--size", "64", "--json"}).out).at("devices");
  }

  static bool is_fallback(const std::string& warnings) {
    return warnings.find("bytes go through pinned host memory") != std::string::npos;
  }

  // A graph that fails its proof only warns, so no warning may pass but that of a missing link.
  static std::string output_of(const std::string& program, const Words& arguments) {
    const Outcome outcome = run_program(program, arguments + Words{"--route", GetParam().route});
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_EQ(std::ranges::count(outcome.err, '\n'), is_fallback(outcome.err) ? 1 : 0)
        << outcome.err;
    return outcome.out;
  }

  Words alone_;
  std::vector<Words> splits_;
};

TEST_P(OnRoute, Halos) {
  const Index side = has_gpu() ? 300 : 20;
  expect_same_digest({"heat", wavy_dataset({23, side, side}), "--steps", "30"});
}

TEST_P(OnRoute, Reductions) {
  EXPECT_NEAR(std::stod(same_output("example_first_program")), 14.392726722865724, 1e-13);
}

TEST_P(OnRoute, Resampling) {
  expect_same_digest({"filter", wavy_dataset({20}), "--model", "sv", "--seed", "1", "--particles",
                      has_gpu() ? "1000003" : "5003"});
}

TEST_P(OnRoute, GatherAndScatterOfRows) { EXPECT_EQ(same_output("move_rows"), "0 0\n"); }

TEST_P(OnRoute, AllGather) { EXPECT_NEAR(std::stod(same_output("example_two_phase")), 6, 1e-3); }

TEST_P(OnRoute, ScatterAdd) { same_output("example_histogram"); }

TEST_P(OnRoute, Ghosts) {
  constexpr int rows = 400;
  constexpr int reach = 150;
  std::string matrix = fmt::format("%%MatrixMarket matrix coordinate real symmetric\n{0} {0} {1}\n",
                                   rows, 3 * rows - 1 - reach);
  for (int row = 1; row <= rows; ++row) {
    matrix += fmt::format("{0} {0} {1}\n", row, 5 + row % 7);
    for (const int gap : {1, reach}) {
      if (row > gap) matrix += fmt::format("{} {} -1\n", row, row - gap);
    }
  }
  const std::string printed =
      same_output("example_conjugate_gradients", {text_file("a.mtx", matrix)});
  EXPECT_EQ(std::ranges::count(printed, '\n'), 1 + rows);
}

TEST_P(OnRoute, AReplayedGraph) { same_output("example_simulation_class"); }

auto on_every_route(bool needs_two_gpus) {
  return testing::Values(Crossing{needs_two_gpus, "auto"}, Crossing{needs_two_gpus, "peer"},
                         Crossing{needs_two_gpus, "staged"}, Crossing{needs_two_gpus, "zero-copy"});
}

std::string name_of_case(const testing::TestParamInfo<Crossing>& info) {
  std::string name = info.param.route;
  std::ranges::replace(name, '-', '_');
  return name;
}

INSTANTIATE_TEST_SUITE_P(TwoGpus, OnRoute, on_every_route(true), name_of_case);
INSTANTIATE_TEST_SUITE_P(TwoDevices, OnRoute, on_every_route(false), name_of_case);

}  // namespace
}  // namespace pk::test
