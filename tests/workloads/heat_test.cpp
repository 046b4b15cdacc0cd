#include <bit>
#include <cmath>
#include <random>

#include <polykos/heat/sixth.hpp>

#include "workloads/program.hpp"

namespace pk::test {
namespace {

struct Field {
  std::vector<Index> shape;
  std::vector<double> cells;

  explicit Field(std::vector<Index> extents) : shape(std::move(extents)) {
    std::mt19937 random(1);
    cells.resize(shape[0] * shape[1] * (shape.size() == 3 ? shape[2] : 1));
    for (double& cell : cells) cell = static_cast<double>(random() % 1000) / 7;
  }

  /// One serial step, which returns the largest change.
  double relax() {
    const std::vector<double> old = cells;
    double change = 0;
    for (Index at = 0; at < std::ssize(cells); ++at) {
      double sum = 0;
      bool is_inside = true;
      Index stride = std::ssize(cells);
      for (const Index extent : shape) {
        stride /= extent;
        is_inside &= at / stride % extent > 0 && at / stride % extent < extent - 1;
        if (is_inside) sum = sum + old[at - stride] + old[at + stride];
      }
      if (is_inside) cells[at] = sum / static_cast<double>(2 * shape.size());
      change = std::max(change, std::fabs(cells[at] - old[at]));
    }
    return change;
  }
};

class Heat : public Command {
 protected:
  Words job_for(const Field& field) const {
    return {"heat", dataset("in.h5", field.cells, field.shape), "--output", path("out.h5")};
  }
};

TEST_F(Heat, GivesTheSameOnAnyGrid) {
  const std::vector<std::pair<std::vector<Index>, Words>> cases{
      {{37, 53}, {"2x3", "1x6", "6", "auto"}}, {{19, 14, 17}, {"1x2x3", "3x2", "2x1x3", "auto"}}};
  for (const auto& [shape, grids] : cases) {
    Field field(shape);
    const Words plain = job_for(field);
    const std::string tolerance = json_of(plain + Words{"--steps", "30"})["residual"].dump();
    const Words job = plain + Words{"--steps", "200", "--tolerance", tolerance};
    const auto alone = json_of(job + Words{"--devices", "1"});
    ASSERT_LT(alone["steps"], 200);
    for (int step = 0; step < alone["steps"]; ++step) field.relax();
    for (const std::string& grid : grids) {
      const auto result = json_of(job + Words{"--devices", "6", "--grid", grid});
      for (const char* key : {"digest", "steps", "residual"}) EXPECT_EQ(result[key], alone[key]);
      EXPECT_EQ(stored("out.h5:/u"), field.cells) << grid;
    }
  }
}

TEST_F(Heat, ResumesOnAnotherGrid) {
  const Words job = job_for(Field({12, 13, 14}));
  const Words saving = job + Words{"--checkpoint", path("saved.h5")};
  EXPECT_EQ(json_of(saving + Words{"--steps", "5", "--devices", "8", "--grid", "auto"})["grid"],
            "2x2x2");
  const auto resumed =
      json_of(saving + Words{"--resume", "--steps", "12", "--devices", "6", "--grid", "1x3x2"});
  EXPECT_EQ(resumed["resumed_from"], 5);
  EXPECT_EQ(resumed["digest"], json_of(job + Words{"--steps", "12"})["digest"]);
}

TEST_F(Heat, RefusesAGridThatDoesNotFit) {
  const Words job = job_for(Field({9, 9})) + Words{"--steps", "1", "--devices", "4", "--grid"};
  expect_refusal(job + Words{"2x3"}, 2, {"--grid 2x3 needs 6 devices", "has 4"});
  expect_refusal(job + Words{"2x1x2"}, 2, {"3 dimensions", "field has 2"});
  for (const char* text : {"2x", "0x4", "2,2", "1x1x2x2", "99999999999"}) {
    expect_refusal(job + Words{text}, 2, {"--grid takes", text});
  }
}

TEST_F(Heat, MatchesASerialRelaxationBitForBit) {
  for (const auto& [shape, steps] : std::vector<std::pair<std::vector<Index>, int>>{
           {{37, 53}, 41}, {{11, 7, 9}, 24}, {{3, 3}, 1}}) {
    Field field(shape);
    const auto result =
        json_of(job_for(field) + Words{"--steps", std::to_string(steps), "--devices", "3"});
    double residual = 0;
    for (int step = 0; step < steps; ++step) residual = field.relax();
    EXPECT_EQ(result["steps"], steps);
    EXPECT_EQ(result["residual"], residual);
    EXPECT_EQ(stored("out.h5:/u"), field.cells);
  }
}

TEST_F(Heat, ItsSixthIsADivisionBitForBit) {
  std::mt19937_64 random(1);
  std::vector<double> values{0, HUGE_VAL, std::numeric_limits<double>::max()};
  // Shifted, many are subnormal.
  for (int k = 0; k < 200000; ++k) values.push_back(std::bit_cast<double>(random() >> k % 64));
  for (const double value : values) {
    for (const double x : {value, -value}) {
      if (std::isnan(x)) continue;
      ASSERT_EQ(std::bit_cast<std::uint64_t>(heat::detail::sixth_of(x)),
                std::bit_cast<std::uint64_t>(x / 6))
          << x;
    }
  }
}

TEST_F(Heat, StopsAtTheFirstStepWithinTheTolerance) {
  int odd_stops = 0;
  for (const std::string tolerance : {"0.011", "0.02", "0.05", "200"}) {
    Field field({20, 17});
    const auto result = json_of(
        job_for(field) + Words{"--steps", "1e6", "--tolerance", tolerance, "--devices", "3"});
    int steps = 1;
    while (field.relax() > std::stod(tolerance)) ++steps;
    odd_stops += steps % 2;
    EXPECT_EQ(result["steps"], steps);
    EXPECT_EQ(stored("out.h5:/u"), field.cells);
  }
  EXPECT_THAT(odd_stops, testing::AllOf(testing::Gt(0), testing::Lt(4)));
}

TEST_F(Heat, HasOneDigestForAnySplit) {
  expect_one_digest(job_for(Field({41, 30})) + Words{"--steps", "999", "--tolerance", "0.5"});
  expect_one_digest(job_for(Field({5, 6, 7})) + Words{"--steps", "20"});
}

TEST_F(Heat, NanNeverConvergesEvenInACorner) {
  for (const int position : {0, 14}) {
    Field field({6, 6});
    field.cells[position] = std::nan("");
    const Outcome outcome =
        run(job_for(field) + Words{"--steps", "9", "--tolerance", "1e9", "--json"});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, testing::HasSubstr("NaN"));
    EXPECT_EQ(nlohmann::json::parse(outcome.out)["steps"], 9);
  }
}

TEST_F(Heat, TooFewStepsIsStatusOneWithTheFieldSoFar) {
  Field field({9, 9});
  const Outcome outcome = run(job_for(field) + Words{"--steps", "3", "--tolerance", "1e-9"});
  EXPECT_EQ(outcome.status, 1);
  for (int step = 0; step < 3; ++step) field.relax();
  EXPECT_EQ(stored("out.h5:/u"), field.cells);
}

TEST_F(Heat, BadInputGetsOneLineAndNoFile) {
  const std::string plate = dataset<int>("plate.h5", {1, 2, 3, 4}, {2, 2});
  expect_refusal({"heat", dataset<double>("line.h5", {1, 2}), "--steps", "1"}, 2, {"rank 1"});
  expect_refusal({"heat", plate}, 2, {"--steps"});
  expect_refusal({"heat", plate, "--steps", "1", "--tolerance", "-1"}, 2, {"--tolerance"});
}

}  // namespace
}  // namespace pk::test
