// A result that means nothing comes with a warning. add_test.cpp and solve_test.cpp have theirs.
#include <fmt/format.h>

#include <cmath>

#include "workloads/program.hpp"

namespace pk::test {
namespace {

class Meaningless : public Command {
 protected:
  Words local_level(const std::vector<double>& series, const Words& parameters) const {
    return Words{"filter",      dataset("y.h5", series),
                 "--model",     "local-level",
                 "--particles", "999",
                 "--param",     "obs_var=1",
                 "state_var=1", "init_mean=0",
                 "init_var=1"} +
           parameters;
  }

  Words genz(const std::string& family, int dimension, const Words& more) const {
    std::string rule = fmt::format("{}\n256\n", dimension);
    for (int j = 0, z = 1; j < dimension; ++j, z = z * 75 % 256) rule += fmt::format("{}\n", z);
    return Words{"lattice", text_file("rule.txt", rule), "--integrand", family,
                 "--dim",   std::to_string(dimension),   "--shifts",    "4"} +
           more;
  }

  Words plate(double value, const std::vector<Index>& shape = {4, 4}) const {
    Index count = 1;
    for (const Index extent : shape) count *= extent;
    return {"heat", dataset("u.h5", std::vector(count, value), shape)};
  }

  template <class T>
  Words filtered(T sample, double tap) const {
    return {"channels", dataset("x.h5", std::vector(100, sample)),
            "--taps",   dataset("taps.h5", std::vector(4, tap)),
            "--block",  "16"};
  }
};

TEST_F(Meaningless, Filter) {
  const auto missing =
      json_with_warning(local_level({NAN, NAN}, {}), {"every observation", "y.h5"});
  EXPECT_EQ(missing["log_likelihood"], 0);
  json_of(local_level({NAN, 1}, {}));
  json_with_warning(local_level({1e20, 1e20}, {"init_mean=1e20"}), {"noise is lost in rounding"});
  json_of(local_level({1e9, 1e9}, {"init_mean=1e9"}));
  json_with_warning(local_level({1e20}, {}), {"weights are lost in rounding"});
  json_with_warning(local_level({NAN, NAN, 0}, {"init_var=1e307", "obs_var=1e307"}),
                    {"overflowed"});
}

TEST_F(Meaningless, Lattice) {
  const auto vanished =
      json_with_warning(genz("product-peak", 1000, {"--param", "a=0.5"}), {"underflowed"});
  EXPECT_EQ(vanished["integral"], 0);
  json_with_warning(genz("product-peak", 2, {"--param", "a=1e-78"}), {"underflowed"});
  json_with_warning(genz("discontinuous", 2, {"--param", "u=1e-9"}), {"0 at every point"});
  json_with_warning(genz("gaussian", 40, {"--param", "a=9"}), {"no certain digit"});
  json_with_warning(genz("gaussian", 40, {"--param", "a=9", "--shifts", "1"}), {"one point"});
  json_with_warning(genz("oscillatory", 2, {"--param", "u=1e20"}), {"lost its precision"});
  const auto faint = json_of(genz("product-peak", 2, {"--param", "a=1e-70"}));
  EXPECT_NEAR(faint["integral"].get<double>() / 1e-280, 1, 1e-12);
}

TEST_F(Meaningless, Heat) {
  const Words converging{"--steps", "9", "--tolerance", "1e-9"};
  for (const std::vector<Index>& shape : {std::vector<Index>{1, 6, 6}, {2, 9}, {5, 5, 2}, {0, 4}}) {
    json_with_warning(plate(1, shape) + converging, {"nothing to relax"});
  }
  json_with_warning(plate(1) + Words{"--steps", "0"}, {"no step"});
  json_with_warning(plate(1e-320) + converging, {"underflowed"});
  json_with_warning(plate(1e-12) + converging, {"any step meets the tolerance"});
  json_with_warning(plate(1e20) + converging, {"lost in rounding"});
  json_with_warning(plate(1e308) + Words{"--steps", "9"}, {"overflowed"});
  json_with_warning(plate(HUGE_VAL) + Words{"--steps", "9"}, {"infinity", "check the input"});
  for (const double value : {1e308, HUGE_VAL}) {
    const Outcome outcome = run(plate(value) + converging + Words{"--json"});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_EQ(nlohmann::json::parse(outcome.out)["converged"], false);
  }
  json_of(plate(0) + converging);
}

TEST_F(Meaningless, Channels) {
  const Words taps{"--taps", dataset<double>("two.h5", {0.5, 0.5})};
  json_with_warning(Words{"channels", dataset("tall.h5", std::vector(200, 1.0), {100, 2})} + taps,
                    {"channels x samples, 100 x 2", "transpose"});
  json_with_warning(Words{"channels", dataset<double>("one.h5", {1})} + taps, {"swapped"});
  json_with_warning(Words{"channels", dataset<double>("none.h5", {})} + taps, {"empty"});
  json_with_warning(filtered(1.0, 0), {"every tap is 0"});
  json_with_warning(filtered(1.0F, 1e-60), {"taps underflow float32"});
  json_with_warning(filtered(3e38F, 1), {"overflowed float32"});
  json_with_warning(filtered(1e200, 1), {"overflowed float64"});
  json_with_warning(filtered(std::nan(""), 1), {"NaN"});
  json_with_warning(filtered(1e-30F, 1e-30), {"underflowed float32"});
  json_with_warning(filtered(1e-200, 1), {"underflowed float64"});
  json_of(filtered(1e-30F, 1));
  json_of(filtered(0.0, 1));
}

TEST_F(Meaningless, ChannelsAlsoInTheBlocksOfAnEarlierRun) {
  const Words job = filtered(3e38F, 1) + Words{"--checkpoint", path("run.h5")};
  json_with_warning(job, {"overflowed"});
  EXPECT_THAT(run(job + Words{"--resume"}).err, testing::HasSubstr("overflowed"));
}

}  // namespace
}  // namespace pk::test
