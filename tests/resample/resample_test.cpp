#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include <polykos/polykos.hpp>

#include "support/devices.hpp"

namespace pk::test {

struct Resampled {
  std::vector<Index> ancestors;
  WeightSummary summary;
};

/// Item i has the value i. It resamples twice, so that anything left over from the first shows.
Resampled resampled(const Group& group, const std::vector<double>& log_weights, double offset) {
  const Index count = std::ssize(log_weights);
  const Array<double> given(group, "given", count);
  const Array<Index> from(group, "from", count);
  const Array<Index> to(group, "to", count);
  const Weights weights(from, "weights");
  const Scalar<WeightSummary> summary(group);
  const auto log_weight = given.read();
  const auto item = from.write();
  const auto out = summary.write();
  for (const auto& round : {rough_values(count, 1), log_weights}) {
    deep_copy(given, round);
    weigh(
        "weigh", weights,
        KOKKOS_LAMBDA(Index i) {
          item(i) = i;
          return Sample{log_weight(i), static_cast<double>(i)};
        },
        KOKKOS_LAMBDA(const WeightSummary& found) { out() = found; });
    resample(to, from, weights, Scalar<double>(group, offset));
  }
  return {to_vector(to), summary.value()};
}

void expect_systematic(const Resampled& result, const std::vector<double>& log_weights,
                       double offset) {
  const Index count = std::ssize(log_weights);
  double peak = -HUGE_VAL;
  for (const double value : log_weights) peak = std::isfinite(value) ? std::max(peak, value) : peak;
  std::vector<long double> before{0};
  long double squares = 0;
  long double first_moment = 0;
  for (Index i = 0; i < count; ++i) {
    const double weight = std::isfinite(log_weights[i]) ? std::exp(log_weights[i] - peak) : 0;
    before.push_back(before.back() + weight);
    squares += weight * weight;
    first_moment += weight * static_cast<long double>(i);
  }
  const long double total = before.back();
  const long double mean = first_moment / total;
  long double variance = 0;
  for (Index j = 0; j < count; ++j) {
    variance += (before[j + 1] - before[j]) / total * (j - mean) * (j - mean);
    const Index ancestor = result.ancestors[j];
    const long double tooth = (static_cast<long double>(j) + offset) / count;
    ASSERT_TRUE(ancestor >= 0 && ancestor < count && std::isfinite(log_weights[ancestor]));
    ASSERT_TRUE(before[ancestor] / total <= tooth + 1e-9 &&
                tooth < before[ancestor + 1] / total + 1e-9)
        << "position " << j << " has the ancestor " << ancestor;
  }
  const auto expect_close = [](double actual, long double exact) {
    EXPECT_NEAR(actual, static_cast<double>(exact), 1e-9 * (1 + std::fabs(actual)));
  };
  expect_close(result.summary.log_mean_weight, peak + std::log(total / count));
  expect_close(result.summary.effective_size, total * total / squares);
  expect_close(result.summary.mean, mean);
  expect_close(result.summary.variance, variance);
}

/// From nearly even to a few survivors, with stretches that have no weight.
std::vector<double> drawn_log_weights(const Case& drawn) {
  std::vector<double> values = rough_values(drawn.rows, drawn.seed);
  const double spread = std::pow(10.0, static_cast<double>(drawn.pick(6, 0) - 7));
  const double slope = static_cast<double>(drawn.pick(3, 1) - 1) * 9;
  for (Index i = 0; i < drawn.rows; ++i) {
    const double along = static_cast<double>(i) / static_cast<double>(drawn.rows);
    values[i] = values[i] * spread + slope * along - 800;
    if (i / 50 % 7 == 3) values[i] = i % 2 == 0 ? -HUGE_VAL : std::nan("");
  }
  return values;
}

TEST(Resample, IsSystematicWithTheSameBitsOnAnySplit) {
  for_all_splits(70'000, [](const Case& drawn) {
    const std::vector<double> log_weights = drawn_log_weights(drawn);
    const double offset = std::array{0.0, 0.3, 1 - 0x1p-53}[drawn.pick(3, 2)];
    const Resampled result = resampled(drawn.group, log_weights, offset);
    const Resampled alone = resampled(drawn.alone, log_weights, offset);
    EXPECT_TRUE(result.ancestors == alone.ancestors);
    if (drawn.rows == 0) return;
    EXPECT_EQ(result.summary.variance, alone.summary.variance);
    expect_systematic(result, log_weights, offset);
  });
}

TEST(Resample, TilesOfSeveralChunks) {
  const Case drawn{devices(3), devices(1), 2'500'003, 5};
  const std::vector<double> log_weights = drawn_log_weights(drawn);
  expect_systematic(resampled(drawn.group, log_weights, 0.7), log_weights, 0.7);
}

TEST(Resample, AllTheWeightOnOneItem) {
  for_all_splits(70'000, [](const Case& drawn) {
    std::vector<double> log_weights(drawn.rows + 1, -1e6);
    const Index heavy = drawn.pick(drawn.rows + 1, 0);
    log_weights[heavy] = 1e5;
    const Resampled result = resampled(drawn.group, log_weights, 0.5);
    EXPECT_EQ(std::ranges::count(result.ancestors, heavy), drawn.rows + 1);
    EXPECT_EQ(result.summary.effective_size, 1);
    EXPECT_EQ(result.summary.variance, 0);
  });
}

TEST(Resample, WithNoWeightAtAllTheItemsStay) {
  const Resampled result = resampled(devices(3), std::vector(1000, -HUGE_VAL), 0.5);
  std::vector<Index> expected(1000);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(result.ancestors, expected);
  EXPECT_EQ(result.summary.log_mean_weight, -HUGE_VAL);
  EXPECT_EQ(result.summary.effective_size, 0);
}

}  // namespace pk::test
