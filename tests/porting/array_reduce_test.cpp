#include <gmock/gmock.h>

#include <polykos/polykos.hpp>

#include "support/devices.hpp"
#include "support/expect_error.hpp"

namespace pk::test {

struct SumByResidue {
  View<const double> x;
  Index length;
  KOKKOS_FUNCTION void operator()(Index i, double sums[]) const { sums[i * 7 % length] += x(i); }
};

void expect_sums_by_residue(const Case& drawn, Index length) {
  const std::vector<double> values = rough_values(drawn.rows, drawn.seed);
  const auto sums_on = [&](const Group& group) {
    const Array<double> x(group, "x", drawn.rows);
    const Replicated<double> sums(group, "sums", std::vector<double>(length, 1));
    deep_copy(x, values);
    parallel_reduce("sums", x.range(), SumByResidue{x.read(), length}, sums);
    return to_vector(sums);
  };
  std::vector<double> expected(length);
  for (Index i = 0; i < drawn.rows; ++i) expected[i * 7 % length] += values[i];
  const std::vector<double> sums = sums_on(drawn.group);
  EXPECT_EQ(sums, sums_on(drawn.alone));
  EXPECT_THAT(sums,
              testing::Pointwise(testing::DoubleNear(1e-13 * sum_of_magnitudes(values)), expected));
}

TEST(ArrayReductions, GiveTheSameBitsOnAnySplit) {
  for_all_splits(20000,
                 [](const Case& drawn) { expect_sums_by_residue(drawn, 1 + drawn.pick(50, 0)); });
}

TEST(ArrayReductions, TakeMoreValuesThanSharedMemoryAndMoreTilesThanATeam) {
  expect_sums_by_residue({devices(3), devices(1), 200, 1}, 5200);
  expect_sums_by_residue({devices(3), devices(1), 1'100'000, 2}, 3);
}

struct LargestByColumn {
  View<const double, 2> a;
  KOKKOS_FUNCTION void operator()(Index i, Index j, double* largest) const {
    largest[j] = pk::max(largest[j], a(i, j));
  }
};

TEST(ArrayReductions, TakeAReducerAndAreReplayed) {
  const Group group = devices(3);
  const Array<double, 2> a(group, "a", {4, 3});
  const Replicated<double> largest(group, "largest", 3);
  deep_copy(a, std::vector<double>{-1, 2, -3, -4, 5, -6, -7, 8, -2, -9, 1, -5});
  repeat(group, 20, [&] {
    parallel_reduce("largest", a.range(), LargestByColumn{a.read()}, largest, Max<double>{});
  });
  EXPECT_THAT(to_vector(largest), testing::ElementsAre(-1, 8, -2));
}

TEST(ArrayReductions, RefuseATableThatDoesNotSuit) {
  const Group group = devices(1);
  const Array<double> x(group, "x", 10);
  const auto refused = [&](const Replicated<double>& table, const std::string& phrase) {
    expect_error<UsageError>(
        [&] {
          parallel_reduce("sums", x.range(), SumByResidue{x.read(), 1}, table);
        },
        {"'sums'", "'table'", phrase});
  };
  refused({group, "table", 65537}, "scatter_add");
  refused({devices(1), "table", 1}, "another group");
}

}  // namespace pk::test
