#include <cmath>
#include <numbers>

#include "workloads/program.hpp"

namespace pk::test {
namespace {

using testing::HasSubstr;
using Filter = Command;

const Words nile_model{"--model", "local-level",    "--param", "obs_var=15099", "state_var=1469.1",
                       "--param", "init_mean=1000", "--param", "init_var=1e5"};

/// Four standard errors, given the reference's deviation at 10^4 particles.
double allowance(double deviation, double particles) {
  return 4 * deviation * std::sqrt(1e4 / particles);
}

TEST_F(Filter, LocalLevelMatchesTheKalmanFilter) {
  REQUIRE_DATA(nile, "series/nile.h5");
  const auto result = json_of(Words{"filter", nile + ":/volume", "--particles", "2e5", "--devices",
                                    "3", "--output", path("out.h5")} +
                              nile_model);
  EXPECT_NEAR(result["log_likelihood"], -639.3007238142, allowance(0.116, 2e5));
  const std::vector<double> mean = stored("out.h5:/mean");
  ASSERT_EQ(mean.size(), 100);
  EXPECT_NEAR(mean[0], 1104.258073, 1.5);
  EXPECT_NEAR(mean[49], 849.070564, 1.5);
  EXPECT_NEAR(mean[99], 798.370293, 1.5);
  EXPECT_NEAR(stored("out.h5:/variance")[0], 1 / (1 / 1e5 + 1 / 15099.0), 200);
}

TEST_F(Filter, StochasticVolatilityMatchesQuadrature) {
  REQUIRE_DATA(returns, "series/gbp_usd.h5");
  const std::string particles = has_gpu() ? "16777216" : "40000";
  const auto result =
      json_of({"filter", returns + ":/returns", "--model", "sv", "--particles", particles, "--seed",
               "1", "--devices", "4", "--output", path("o.h5")});
  const double error = allowance(0.146, std::stod(particles));
  EXPECT_NEAR(result["log_likelihood"], -492.45424262, error);
  const std::vector<double> mean = stored("o.h5:/mean");
  EXPECT_NEAR(mean.at(0), -1.22220246, error / 10);
  EXPECT_NEAR(mean.at(99), -1.15401950, error / 10);
  EXPECT_NEAR(mean.at(749), -1.83445849, error / 10);
}

TEST_F(Filter, HasOneDigestForAnySplitAndAnotherForAnotherSeed) {
  const Words job{"filter", dataset<double>("y.h5", {0.3, -1, 2, 0, 0.5, 3, 0.1, 0.2, -0.4, 1, 1})};
  expect_one_digest(job + Words{"--particles", "10007"});
  expect_one_digest(job + Words{"--particles", "3", "--param", "sigma=0.01"});
  EXPECT_NE(json_of(job + Words{"--seed", "1"})["digest"], json_of(job)["digest"]);
}

TEST_F(Filter, TheInputMayFollowTheParameters) {
  const std::string series = dataset<double>("a=b.h5", {0.3, -1});
  EXPECT_EQ(json_of({"filter", "--param", "mu=-2", "rho=0.5", series})["digest"],
            json_of({"filter", series, "--param", "rho=0.5", "--param=mu=-2"})["digest"]);
}

TEST_F(Filter, NanIsAMissingObservation) {
  const std::string series = dataset<double>("y.h5", {std::nan(""), std::nan(""), 1200});
  const auto result =
      json_of(Words{"filter", series, "--particles", "1e5", "--output", path("o.h5")} + nile_model);
  const double variance = 1e5 + 2 * 1469.1 + 15099;
  EXPECT_NEAR(result["log_likelihood"],
              -0.5 * (std::log(2 * std::numbers::pi * variance) + 200 * 200 / variance), 0.02);
  EXPECT_EQ(stored("o.h5:/ess")[1], 1e5);
}

TEST_F(Filter, AnOutlierWarnsAndStaysFinite) {
  const std::string series = dataset<double>("y.h5", {1000, 1000 + 50 * 123.0, 1000});
  const Outcome outcome = run(
      Words{"filter", series, "--devices", "3", "--json", "--output", path("o.h5")} + nile_model);
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, testing::AllOf(HasSubstr("weights collapsed"), HasSubstr("index 1")));
  EXPECT_LT(nlohmann::json::parse(outcome.out)["log_likelihood"].get<double>(), -500);
  for (const std::string name : {"mean", "variance", "ess"}) {
    for (const double value : stored("o.h5:/" + name)) EXPECT_TRUE(std::isfinite(value)) << name;
  }
}

TEST_F(Filter, AnImpossibleObservationIsNotAResult) {
  const Outcome outcome = run({"filter", dataset<double>("y.h5", {0.1, 1e200, 0.1}), "--json"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_TRUE(nlohmann::json::parse(outcome.out)["log_likelihood"].is_null());
}

TEST_F(Filter, BadInputGetsOneLineAndNoFile) {
  const std::string good = dataset<double>("good.h5", {1, 2});
  expect_refusal({"filter", path("absent.h5")}, 2, {"absent.h5", "does not exist"});
  expect_refusal({"filter", good + ":/y"}, 2, {"/y", "/x"});
  expect_refusal({"filter", dataset<double>("grid.h5", {1, 2, 3, 4}, {2, 2})}, 2, {"rank"});
  expect_refusal({"filter", dataset<double>("empty.h5", {})}, 2, {"empty"});
  expect_refusal({"filter", dataset<double>("inf.h5", {1, HUGE_VAL})}, 2, {"index 1"});
  expect_refusal({"filter", good, "--model", "gar\nch"}, 2, {"gar", "local-level"});
  expect_refusal({"filter", good, "--param", "tau=1"}, 2, {"'tau'", "mu, rho, sigma"});
  expect_refusal({"filter", good, "--param", "rho=1"}, 2, {"rho", "between"});
  expect_refusal({"filter", good, "--param", "rho=x"}, 2, {"rho", "'x'"});
  expect_refusal({"filter", good, "--model", "local-level"}, 2, {"obs_var=VALUE"});
  expect_refusal({"filter", good, "--particles", "0"}, 2, {"--particles"});
  expect_refusal({"filter", good, "--devices", "2", "--balance", "1"}, 2, {"1 weights"});
  expect_refusal({"filter", good, "--colour"}, 2, {"--colour", "--help"});
  expect_refusal({"filter", good, "--output", good}, 2, {"good.h5"});
  expect_refusal({"filter", good, "--particles", "2^44"}, 3, {"not enough memory"});
  expect_refusal({"filter", good, "--output", path("absent/o.h5")}, 3, {"absent"});
}

TEST_F(Filter, ACudaBuildWithoutAGpuSaysSo) {
  if (!has_gpu()) GTEST_SKIP() << "a host build needs no GPU";
  const Outcome outcome =
      run_program("polykos", {"filter", dataset<double>("y.h5", {1})}, {"CUDA_VISIBLE_DEVICES="});
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err, HasSubstr("no GPU"));
}

TEST_F(Filter, TheDemoAgreesWithItsKalmanValue) {
  const auto result = json_of({"demo", "--series", path("series.h5")});
  EXPECT_EQ(result["same_bits"], true);
  ASSERT_EQ(result["runs"].size(), 3);
  EXPECT_NEAR(result["runs"][2]["log_likelihood"], result["runs"][2]["exact_kalman"], 0.2);
  EXPECT_EQ(stored("series.h5").size(), 100);
}

TEST_F(Filter, LogReturnsOfPricesAreFilteredAndMissingOnesStayMissing) {
  const double none = std::nan("");
  const auto change = [](double from, double to) { return 100 * (std::log(to) - std::log(from)); };
  const std::string returns =
      dataset<double>("returns.h5", {change(50, 51), none, none, change(49.5, 49), 0});
  const std::string prices =
      text_file("prices.csv", "day,close\n1,50\n2,51\n3,\n4,49.5\n5,49\n6,49\n");
  const auto result =
      json_of({"filter", prices + ":close", "--transform", "log-returns", "--particles", "999"});
  EXPECT_EQ(result["steps"], 5);
  EXPECT_EQ(result["digest"], json_of({"filter", returns, "--particles", "999"})["digest"]);
}

TEST_F(Filter, ADownloadedPriceTableGivesTheReferenceLikelihood) {
  REQUIRE_DATA(table, "series/GBP_vs_USD_9798.txt");
  const auto result =
      json_of({"filter", table + ":GBP/USD", "--transform", "log-returns", "--particles", "1e4"});
  EXPECT_EQ(result["steps"], 750);
  EXPECT_NEAR(result["log_likelihood"], -492.45424262, allowance(0.146, 1e4));
}

TEST_F(Filter, LogReturnsRefuseWhatIsNoPrice) {
  const auto of = [&](const std::vector<double>& prices) {
    return Words{"filter", dataset("prices.h5", prices), "--transform", "log-returns"};
  };
  expect_refusal(of({3, 0, 2}), 2, {"holds 0 at index 1", "above 0"});
  expect_refusal(of({3, 2, -1.5}), 2, {"holds -1.5 at index 2"});
  expect_refusal(of({HUGE_VAL, 2}), 2, {"holds inf at index 0"});
  expect_refusal(of({3}), 2, {"at least 2 prices"});
  expect_refusal(of({3, 2}) + Words{"--transform", "log"}, 2, {"no transform 'log'"});
}

}  // namespace
}  // namespace pk::test
