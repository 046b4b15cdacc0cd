#include <gmock/gmock.h>

#include <polykos/polykos.hpp>

#include "support/devices.hpp"

namespace pk::test {

/// Adds each element's own number, so that a visit too many or too few shows.
template <int Rank>
struct AddPosition {
  View<Index, Rank> cells;

  KOKKOS_FUNCTION void operator()(Index i) const { cells(i) += i + 1; }
  KOKKOS_FUNCTION void operator()(Index i, Index j) const {
    cells(i, j) += i * cells.extent(1) + j + 1;
  }
  KOKKOS_FUNCTION void operator()(Index i, Index j, Index k) const {
    cells(i, j, k) += (i * cells.extent(1) + j) * cells.extent(2) + k + 1;
  }
};

template <int Rank>
void expect_each_index_once(const Group& group, const Shape<Rank>& shape, Index margin) {
  const Array<Index, Rank> array(group, "cells", shape);
  parallel_for("visit", array.range().interior(margin), AddPosition<Rank>{array.read_write()});
  std::vector<Index> expected(array.size());
  for (Index at = 0; at < array.size(); ++at) {
    bool is_inside = true;
    Index rest = at;
    for (int dimension = Rank - 1; dimension >= 0; rest /= array.extent(dimension--)) {
      const Index index = rest % array.extent(dimension);
      is_inside &= index >= margin && index < array.extent(dimension) - margin;
    }
    expected[at] = is_inside ? at + 1 : 0;
  }
  EXPECT_TRUE(to_vector(array) == expected);
}

TEST(ParallelFor, VisitsEachIndexOnceAtEveryRank) {
  for_all_splits(300, [](const Case& drawn) {
    const Index margin = drawn.pick(3, 0);
    expect_each_index_once<1>(drawn.group, drawn.rows, margin);
    expect_each_index_once<2>(drawn.group, {drawn.rows, drawn.pick(600, 1)}, margin);
    expect_each_index_once<3>(drawn.group, {drawn.rows, drawn.pick(9, 2), drawn.pick(140, 3)},
                              margin);
  });
}

TEST(ParallelFor, VisitsEachIndexOnceWhenLanesTakeSeveralRows) {
  const Group group = devices(2);
  expect_each_index_once<1>(group, 2'000'003, 5);
  expect_each_index_once<2>(group, {2003, 1301}, 37);
  expect_each_index_once<2>(group, {900'001, 3}, 0);
  expect_each_index_once<3>(group, {200'003, 3, 3}, 0);
  expect_each_index_once<3>(group, {203, 101, 131}, 1);
}

KERNEL_TEST(Replicated, EveryDeviceFillsAndReadsItsOwnCopy) {
  for_all_splits(1000, [](const Case& drawn) {
    const Replicated<int> given(drawn.group, "given", std::vector{3, 1, 4});
    const Replicated<int> squares(drawn.group, "squares", 100);
    const Array<int> array(drawn.group, "a", drawn.rows);
    const auto square = squares.read_write();
    const auto digit = given.read();
    const auto out = array.write();
    parallel_for(
        "squares", squares.range(), KOKKOS_LAMBDA(Index i) { square(i) += int(i * i); });
    const auto table = squares.read();
    parallel_for(
        "look up", array.range(),
        KOKKOS_LAMBDA(Index i) { out(i) = table(i % 100) + digit(i % 3); });
    const std::vector<int> values = to_vector(array);
    for (Index i = 0; i < drawn.rows; ++i) {
      ASSERT_EQ(values[i], (i % 100) * (i % 100) + (i % 3 == 0 ? 3 : i % 3 == 1 ? 1 : 4));
    }
  });
}

KERNEL_TEST(Scalar, ArithmeticAndAssignmentStayOnTheDevices) {
  const Group group = devices(3);
  Scalar<double> x(group, 3);
  const Scalar<double> y(group, -4);
  const auto seen = x.read();
  const Index waits = group.counters().host_waits;
  x = sqrt(x * x + y * y) / 2 - abs(y) + -y;
  const Scalar<bool> is_small = x < 3;
  const Array<double> array(group, "a", 3);
  const auto out = array.write();
  parallel_for(
      "spread", array.range(), KOKKOS_LAMBDA(Index i) { out(i) = seen(); });
  EXPECT_EQ(group.counters().host_waits, waits);
  EXPECT_THAT(to_vector(array), testing::Each(2.5));
  EXPECT_TRUE(is_small.value());
}

void count_in_shard(const Device& device, const View<Index, 2>& cells) {
  const ShardView<Index, 2> shard = device.shard(cells);
  const Index first = device.rows(cells).begin;
  Kokkos::parallel_for(
      "count", Kokkos::RangePolicy<ExecutionSpace>(device.space(), 0, shard.extent(0)),
      KOKKOS_LAMBDA(Index local) { shard(local, 1) *= first + local; });
}

TEST(ForEachDevice, PlainKokkosIsOrderedWithTheLibrary) {
  for_all_splits(1000, [](const Case& drawn) {
    const Array<Index, 2> array(drawn.group, "a", {drawn.rows, 2}, Halo{1});
    deep_copy(array, std::vector<Index>(array.size(), 2));
    std::vector<int> visited;
    for_each_device("count", drawn.group,
                    [&visited, cells = array.read_write()](const Device& device) {
                      visited.push_back(device.id().index);
                      count_in_shard(device, cells);
                    });
    EXPECT_EQ(std::ssize(visited), drawn.group.size());
    const std::vector<Index> values = to_vector(array);
    for (Index i = 0; i < array.size(); ++i) ASSERT_EQ(values[i], i % 2 == 0 ? 2 : i - 1);
  });
}

// The published answer of Philox4x32-10 for a zero counter and key.
TEST(Random, IsPhilox) { EXPECT_EQ(Random(0, 0, 0).bits(), 0x6627e8d5e169c58dU); }

KERNEL_TEST(Random, DependsOnSeedStepIndexAndDrawAlone) {
  const Array<std::uint64_t> array(devices(3), "bits", 1000);
  const auto out = array.write();
  parallel_for(
      "draw", array.range(), KOKKOS_LAMBDA(Index i) {
        Random random(Index{i % 2} << 40, (i / 2 % 2) << 35, (i / 8) << 30);
        out(i) = i / 4 % 2 == 0 ? random.bits() : (random.bits(), random.bits());
      });
  std::vector<std::uint64_t> values = to_vector(array);
  EXPECT_EQ(values[11], Random(Index{1} << 40, Index{1} << 35, Index{1} << 30).bits());
  std::ranges::sort(values);
  EXPECT_EQ(std::ranges::adjacent_find(values), values.end());
}

KERNEL_TEST(Random, NormalsFollowTheNormalDistribution) {
  const Array<double> array(devices(2), "normals", 400'000);
  const auto out = array.write();
  parallel_for(
      "draw", array.range(), KOKKOS_LAMBDA(Index i) { out(i) = Random(7, 3, i).normal(); });
  std::vector<double> values = to_vector(array);
  std::ranges::sort(values);
  const auto count = static_cast<double>(values.size());
  double distance = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double exact = 0.5 * std::erfc(-values[i] / std::sqrt(2.0));
    distance = std::max(distance, std::fabs(exact - static_cast<double>(i) / count));
  }
  // Kolmogorov's bound at a level of 0.1%.
  EXPECT_LT(distance * std::sqrt(count), 1.95);
  EXPECT_GT(values.back(), 4);
  EXPECT_LT(values.front(), -4);
}

KERNEL_TEST(FastMath, IsWithinAFewUnitsInTheLastPlace) {
  const Array<double, 2> table(devices(1), "table", {20'000, 4});
  const auto out = table.write();
  parallel_for(
      "evaluate", range(table.group(), table.extent()), KOKKOS_LAMBDA(Index i) {
        const std::uint64_t bits = Random(1, 0, i).bits() >> (i / 2 % 64);
        const double u = out(i, 0) = unit_from_bits(i % 2 == 0 ? bits : ~bits);
        out(i, 1) = detail::gaussian_radius(u);
        out(i, 2) = detail::small_sin_pi(u - 0.5);
        out(i, 3) = detail::bounded_exp(std::fma(-700.0, u, 9.0));
      });
  const std::vector<double> values = to_vector(table);
  for (const double* row = values.data(); row != values.data() + values.size(); row += 4) {
    const double u = row[0];
    ASSERT_DOUBLE_EQ(row[1], std::sqrt(-2 * std::log(u))) << u;
    ASSERT_DOUBLE_EQ(row[2], std::sin(std::numbers::pi * (u - 0.5))) << u;
    ASSERT_DOUBLE_EQ(row[3], std::exp(std::fma(-700.0, u, 9.0))) << u;
  }
}

TEST(Random, TheInverseCdfInvertsErfc) {
  for (const double p : {0x1p-53, 1e-12, 1e-6, 0.02, 0.075, 0.3, 0.5, 0.9, 0.999}) {
    EXPECT_NEAR(0.5 * std::erfc(-inverse_normal_cdf(p) / std::sqrt(2.0)), p, 1e-13 * p);
  }
}

}  // namespace pk::test
