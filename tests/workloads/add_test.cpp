#include <fmt/format.h>

#include <cmath>

#include "workloads/program.hpp"

namespace pk::test {
namespace {

class Add : public Command {
 protected:
  template <class T>
  void expect_sum(const std::vector<T>& a, const std::vector<T>& b, const std::vector<T>& sum,
                  const std::string& warning = "") {
    const Words job{"add", dataset("a.h5", a), dataset("b.h5", b), "--devices",
                    "3",   "--output",         path("o.h5")};
    const auto result = warning.empty() ? json_of(job) : json_with_warning(job, {warning});
    EXPECT_EQ(result["count"], sum.size());
    EXPECT_EQ(io::Reader(path("o.h5:/sum")).element_type(), io::element_type_of<T>);
    EXPECT_EQ(stored<T>("o.h5:/sum"), sum);
  }
};

TEST_F(Add, KeepsTheTypeAndWraps) {
  expect_sum<std::uint32_t>({0xFFFFFFFF, 7}, {2, 1}, {1, 8}, "1 of 2 sums overflowed");
  expect_sum<std::int8_t>({127, -5}, {1, 2}, {-128, -3}, "1 of 2 sums overflowed");
  expect_sum<std::int64_t>({Index{1} << 60}, {1}, {(Index{1} << 60) + 1});
  expect_sum<float>({1e8F, 0.5F}, {1, 0.25F}, {1e8F, 0.75F});
  expect_sum<float>({3e38F, -3e38F, INFINITY}, {3e38F, 3e38F, 1}, {INFINITY, 0, INFINITY},
                    "1 of 3 sums overflowed");
  expect_sum<double>({HUGE_VAL, 1}, {1, HUGE_VAL}, {HUGE_VAL, HUGE_VAL}, "every sum");
  expect_sum<double>({}, {}, {}, "nothing to add");
}

TEST_F(Add, StreamsInChunksWithTheSameDigest) {
  std::vector<std::uint32_t> a;
  std::vector<std::uint32_t> b;
  std::vector<std::uint32_t> sum;
  int wraps = 0;
  for (std::uint32_t i = 0; i < 3 * 1009; ++i) {
    a.push_back(i * 2654435761U);
    b.push_back(i ^ 0x9e3779b9U);
    sum.push_back(a.back() + b.back());
    wraps += sum.back() < a.back() ? 1 : 0;
  }
  const auto from_files =
      json_with_warning({"add", dataset("a.h5", a, {1009, 3}), dataset("b.h5", b, {1009, 3}),
                         "--chunk", "1000", "--devices", "2", "--output", path("o.h5")},
                        {fmt::format("{} of 3027 sums overflowed", wraps)});
  EXPECT_EQ(from_files["chunks"], 4);
  EXPECT_EQ(stored<std::uint32_t>("o.h5:/sum"), sum);
  const auto generated = json_of({"add", "--size", "3027", "--output", path("g.h5")});
  EXPECT_EQ(stored<std::uint32_t>("g.h5:/sum"), sum);
  EXPECT_EQ(generated["digest"], from_files["digest"]);
  EXPECT_EQ(generated["gb_per_s"].is_number(), has_gpu());
}

TEST_F(Add, HasOneDigestForAnySplit) { expect_one_digest({"add", "--size", "100003"}); }

TEST_F(Add, BadInputGetsOneLineAndNoFile) {
  const std::string a = dataset<float>("a.h5", {1, 2});
  expect_refusal({"add", a, dataset<float>("b.h5", {1})}, 2, {"(2)", "(1)"});
  expect_refusal({"add", a, dataset<int>("b.h5", {1, 2})}, 2, {"float32", "int32"});
  expect_refusal({"add", a}, 2, {"two inputs"});
  expect_refusal({"add", a, a, "--size", "2"}, 2, {"either"});
}

TEST_F(Add, ASweepDoublesUpToItsLimit) {
  if (!has_gpu()) GTEST_SKIP() << "needs a GPU: simulated devices give no timing";
  const Outcome outcome = run({"add", "--sweep", "--size", "5e6", "--devices", "2", "--json"});
  ASSERT_EQ(outcome.status, 0);
  const auto sweep = nlohmann::json::parse(outcome.out)["sweep"];
  ASSERT_EQ(sweep.size(), 4);
  EXPECT_EQ(sweep[3]["count"], 5000000);
  EXPECT_EQ(sweep[3]["start_delay_s"].size(), 2);
  const Outcome balanced = run({"add", "--sweep", "--balance", "measured"});
  EXPECT_EQ(balanced.status, 2);
  EXPECT_THAT(balanced.err, testing::HasSubstr("--balance measured"));
}

TEST_F(Add, TakesSeriesOfAnyOrientation) {
  const std::vector<std::vector<Index>> shapes{{3}, {3, 1}, {1, 3}};
  for (const auto& first : shapes) {
    for (const auto& second : shapes) {
      json_of({"add", dataset<double>("a.h5", {1, 2, 3}, first),
               dataset<double>("b.h5", {10, 20, 30}, second), "--chunk", "2", "--output",
               path("o.h5")});
      EXPECT_THAT(stored("o.h5:/sum"), testing::ElementsAre(11, 22, 33));
    }
  }
}

}  // namespace
}  // namespace pk::test
