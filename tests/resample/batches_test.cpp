// Also built with 256 lanes on the host, where only a large array gives a lane several items.
#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>

#include <polykos/polykos.hpp>

#include "support/devices.hpp"

#ifdef POLYKOS_HOST_LANES
#define BATCHES_TEST(name) KERNEL_TEST(BatchesInLanes, name)
#else
#define BATCHES_TEST(name) KERNEL_TEST(Batches, name)
#endif

namespace pk::test {

struct OneAtATime {
  View<const double> log_weights;
  View<Index> items;

  KOKKOS_FUNCTION Sample operator()(Index i) const {
    items(i) = i;
    const double log_weight = log_weights(i);
    // The value of an item without weight must not reach the sums.
    return {log_weight, static_cast<double>(i) + 0 * log_weight};
  }
};

struct ThreeAtATime {
  static constexpr int batch = 3;
  OneAtATime one;
  View<Index> batched;

  KOKKOS_FUNCTION Sample operator()(Index i) const { return one(i); }
  KOKKOS_FUNCTION void operator()(const Index (&items)[batch], Sample (&samples)[batch]) const {
    for (int k = 0; k < batch; ++k) {
      samples[k] = one(items[k]);
      batched(items[k]) = 1;
    }
  }
};

struct Draw {
  std::vector<Index> ancestors;
  WeightSummary summary;
  Index batched = 0;
};

inline Draw draw_by(const Group& group, const std::vector<double>& log_weights, bool in_batches) {
  const Array<double> given(group, "given", std::ssize(log_weights));
  deep_copy(given, log_weights);
  const Array<Index> from = zeros_like<Index>(given, "from");
  const Array<Index> to = zeros_like<Index>(given, "to");
  const Array<Index> batched = zeros_like<Index>(given, "batched");
  const Weights weights(from, "weights");
  const Scalar<WeightSummary> summary(group);
  const auto out = summary.write();
  const auto report = KOKKOS_LAMBDA(const WeightSummary& found) { out() = found; };
  const OneAtATime one{given.read(), from.write()};
  if (in_batches) {
    weigh("weigh", weights, ThreeAtATime{one, batched.write()}, report);
  } else {
    weigh("weigh", weights, one, report);
  }
  resample(to, from, weights, Scalar<double>(group, 0.25));
  return {to_vector(to), summary.value(), std::ranges::count(to_vector(batched), 1)};
}

/// Stretches of near-even weights, of weights so uneven that a lane's anchor moves, of long runs of
/// copies, and of none.
inline std::vector<double> stretches_of_weights(Index count) {
  std::vector<double> log_weights(count);
  for (Index i = 0; i < count; ++i) {
    const double uniform = Random(9, 0, i).uniform();
    const std::array kinds{uniform, 3 - 30 * uniform, i % 97 == 0 ? 6.0 : -2.0,
                           i % 3 == 0 ? std::nan("") : (i % 3 == 1 ? -HUGE_VAL : 0.0)};
    log_weights[i] = kinds[i / 1500 % kinds.size()];
  }
  return log_weights;
}

BATCHES_TEST(GiveTheBitsOfSingleItemsAndTheirShareOfCopies) {
  constexpr Index count = 530'003;
  const std::vector<double> log_weights = stretches_of_weights(count);
  const Draw single = draw_by(devices(1), log_weights, false);
  const Draw batches = draw_by(devices(3), log_weights, true);
  EXPECT_GT(batches.batched, count / 2);
  EXPECT_TRUE(batches.ancestors == single.ancestors);
  using Bits = std::array<std::uint64_t, 4>;
  EXPECT_EQ(std::bit_cast<Bits>(batches.summary), std::bit_cast<Bits>(single.summary));

  std::vector<double> weights(count);
  std::ranges::transform(log_weights, weights.begin(),
                         [](double x) { return std::isfinite(x) ? std::exp(x) : 0; });
  const double mean_weight = serial_sum(weights) / count;
  EXPECT_NEAR(single.summary.log_mean_weight, std::log(mean_weight), 1e-12);
  ASSERT_TRUE(std::ranges::is_sorted(single.ancestors));
  std::vector<int> copies(count);
  for (const Index ancestor : single.ancestors) ++copies.at(ancestor);
  for (Index i = 0; i < count; ++i) {
    ASSERT_NEAR(copies[i], weights[i] / mean_weight, weights[i] > 0 ? 1 : 0) << "of item " << i;
  }
}

/// The released bits come from `reduce`, in which the first of equal anchors wins.
struct JoinBothWays {
  detail::AnchoredSums* results;

  KOKKOS_FUNCTION void operator()(const FixedTeam& team) const {
    Random random(5, team.rank(), team.lane());
    const double heights[] = {detail::no_weight, -3, -1 - 0x1p-50, -1, -0.0, 0, 2, 2 + 0x1p-50};
    const double height = heights[multiply_high(random.bits(), 1 + team.rank() % 8)];
    const detail::AnchoredSums own{
        {height, random.normal()},
        {random.uniform(), random.uniform(), random.normal(), random.uniform()}};
    const Sample anchor = team.reduce(detail::Heaviest{}, own.anchor);
    const detail::WeightSums sums = team.reduce(Sum<detail::WeightSums>{}, own.relative_to(anchor));
    const detail::AnchoredSums joined = detail::JoinedSums(team, own).all();
    if (team.lane() != FixedTeam::size - 1) return;
    results[2 * team.rank()] = {anchor, sums};
    results[2 * team.rank() + 1] = joined;
  }
};

BATCHES_TEST(LanesJoinAsInAReduction) {
  constexpr Index teams = 32;
  const Array<detail::AnchoredSums> results(devices(1), "results", 2 * teams);
  for_each_device("join", results.group(), [all = results.write()](const Device& device) {
    launch_teams(device.space(), "join", teams, JoinBothWays{device.shard(all).data()});
  });
  const auto found = to_vector(results);
  using Bits = std::array<std::uint64_t, 6>;
  for (Index team = 0; team < teams; ++team) {
    EXPECT_EQ(std::bit_cast<Bits>(found[2 * team + 1]), std::bit_cast<Bits>(found[2 * team]));
  }
}

}  // namespace pk::test
