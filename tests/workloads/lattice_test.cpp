#include <cmath>
#include <numbers>
#include <random>

#include <polykos/lattice/point.hpp>

#include "workloads/program.hpp"

namespace pk::test {
namespace {

using testing::HasSubstr;

class Lattice : public Command {
 protected:
  Words job() const {
    return {"lattice", text_file("rule.txt", "# A rule\n3 # dimensions\n4096\n1\n1487\n3467\n")};
  }
};

TEST_F(Lattice, KeisterMatchesTheExactValues) {
  REQUIRE_DATA(rule, "lattice/kuo.lattice-32001-1024-1048576.3600.txt");
  for (const auto& [dimension, exact] : {std::pair{1, 1.380388447043143},
                                         {2, 1.808186429263620},
                                         {5, 1.135323991012492},
                                         {9, -71.63323428022508},
                                         {25, -1356914.097897919}}) {
    const auto result =
        json_of({"lattice", rule, "--integrand", "keister", "--dim", std::to_string(dimension),
                 "--points", "16384", "--shifts", "32", "--seed", "1", "--devices", "2"});
    const double error = result["std_error"];
    EXPECT_NEAR(result["integral"], exact, 4 * error) << dimension;
    EXPECT_LT(error, 1e-3 * std::fabs(exact));
    const double largest = std::pow(std::numbers::pi, dimension / 2.0);
    EXPECT_NEAR(result["max_abs"], largest, 1e-2 * largest);
    EXPECT_EQ(result["scale"], 1 / result["max_abs"].get<double>());
  }
}

TEST_F(Lattice, GenzsSixMatchTheirClosedForms) {
  const double a = 2;
  const double u = 0.3;
  const auto cube = [](double x) { return x * x * x; };
  const std::vector<std::pair<std::string, double>> exact{
      {"oscillatory", std::cos(2 * std::numbers::pi * u + 1.5 * a) * cube(std::sin(a / 2) * 2 / a)},
      {"product-peak", cube(a * (std::atan(a * (1 - u)) + std::atan(a * u)))},
      {"corner-peak", 1 / ((1 + a) * (1 + 2 * a) * (1 + 3 * a))},
      {"gaussian",
       cube(std::sqrt(std::numbers::pi) / (2 * a) * (std::erf(a * (1 - u)) + std::erf(a * u)))},
      {"continuous", cube((2 - std::exp(-a * u) - std::exp(a * (u - 1))) / a)},
      {"discontinuous", std::pow(std::expm1(a * u), 2) * std::expm1(a) / cube(a)}};
  for (const auto& [name, value] : exact) {
    const auto result = json_of(job() + Words{"--integrand", "genz-" + name, "--dim", "3",
                                              "--param", "a=2", "u=0.3", "--output", path("o.h5")});
    EXPECT_NEAR(result["integral"], value, 4 * result["std_error"].get<double>()) << name;
    EXPECT_LT(result["std_error"], 1e-2 * std::fabs(value)) << name;
    EXPECT_EQ(stored("o.h5:/estimates").size(), 32);
  }
}

TEST_F(Lattice, HasOneDigestForAnySplitAndForEitherKindOfFile) {
  const Words options{"--dim", "3", "--points", "2048", "--shifts", "9"};
  expect_one_digest(job() + options);
  EXPECT_EQ(json_of(Words{"lattice", dataset<int>("z.h5", {1, 1487, 3467})} + options)["digest"],
            json_of(job() + options)["digest"]);
}

TEST_F(Lattice, KnowsATableByItsExtensionInAnyCase) {
  const Words options{"--dim", "3", "--points", "2048", "--shifts", "2"};
  const nlohmann::json digest = json_of(job() + options)["digest"];
  const std::string table = "z\n1\n1487\n3467\n";
  const std::string vector = "%%MatrixMarket matrix array integer general\n3 1\n1\n1487\n3467\n";
  for (const std::string& file : {text_file("z.Csv", table), text_file("z.TSV", table),
                                  text_file("z.MTX", vector), text_file("z.mm", vector)}) {
    EXPECT_EQ(json_of(Words{"lattice", file} + options)["digest"], digest) << file;
  }
}

TEST(LatticePoints, AreExactUpToTwoToTheForty) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 100000; ++trial) {
    const std::uint64_t count =
        trial % 4 == 0 ? std::uint64_t{1} << random() % 41 : 1 + (random() >> (24 + random() % 30));
    const std::uint64_t component = random() >> 2;
    const std::uint64_t i = trial % 3 == 0 ? count - 1 : random() % count;
    const __uint128_t remainder = __uint128_t{i} * component % count;
    const auto exact = static_cast<std::uint64_t>((remainder << 64) / count);
    const auto axis = lattice::detail::make_axis(component, static_cast<Index>(count));
    ASSERT_LE(
        axis.position(i, lattice::detail::Axis::is_short_for(static_cast<Index>(count))) - exact,
        1U)
        << i << " " << component << " " << count;
  }
}

TEST_F(Lattice, WarnsOfPointCountsThatTheRuleWasNotBuiltFor) {
  const auto warning_for = [](const Words& words) {
    const Outcome outcome = run(words + Words{"--dim", "2", "--shifts", "2"});
    EXPECT_EQ(outcome.status, 0);
    return outcome.err;
  };
  EXPECT_THAT(warning_for(job() + Words{"--points", "8192"}), HasSubstr("at most 4096"));
  EXPECT_THAT(warning_for(job() + Words{"--points", "1000"}), HasSubstr("powers of two"));
  EXPECT_THAT(warning_for({"lattice", dataset<int>("z.h5", {1, 19}), "--points", "4096"}),
              HasSubstr("fewer than 4096"));
}

TEST_F(Lattice, BadInputGetsOneLineAndNoFile) {
  const auto with_rule = [&](const std::string& text) {
    return Words{"lattice", text_file("bad.txt", text), "--dim", "1"};
  };
  expect_refusal(job() + Words{"--dim", "4"}, 2, {"1 to 3 dimensions"});
  expect_refusal(job() + Words{"--dim", "1", "--points", "2^41"}, 2, {"--points"});
  expect_refusal(job() + Words{"--dim", "1", "--integrand", "x"}, 2, {"genz-gaussian"});
  expect_refusal(with_rule("3\n64\n1\n5\n"), 2, {"declares 3", "has 2", "name its column"});
  expect_refusal(with_rule("2\n64\n1\n-5\n"), 2, {"line 4", "'-5'"});
  expect_refusal(with_rule(""), 2, {"not a lattice rule"});
  expect_refusal({"lattice", dataset<double>("z.h5", {1, 2.5}), "--dim", "1"}, 2, {"2.5"});
}

}  // namespace
}  // namespace pk::test
