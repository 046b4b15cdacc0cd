// What launches over fields promise beyond plain Kokkos.
#include <cmath>
#include <numeric>
#include <set>
#include <vector>

#include <polykos/polykos.hpp>

#include "support/devices.hpp"

namespace pk::test {

using Grid2 = Kokkos::MDRangePolicy<Kokkos::Rank<2>>;

/// Sums of the same rough values, over a flat field, a coarser one and the cells of a grid.
std::vector<double> rough_sums(const Group& group, Index rows, std::uint64_t seed) {
  const UseGroup used(group);
  const Field<double*> flat("flat", 2 * rows * 3, Flat{3});
  const Field<double**> coarse("coarse", rows, 3);
  deep_copy(flat.array(), rough_values(6 * rows, seed));
  deep_copy(coarse.array(), rough_values(3 * rows, seed));
  std::vector<double> sums(3);
  pk::parallel_reduce(
      flat.size(), KOKKOS_LAMBDA(int at, double& sum) { sum += flat(at); }, sums[0]);
  const Field<double> kept("kept");
  pk::parallel_reduce(
      Grid2({0, 0}, {rows, Index{3}}),
      KOKKOS_LAMBDA(int i, int j, double& sum) { sum += coarse(i, j); }, kept);
  deep_copy(sums[1], kept);
  pk::parallel_reduce(
      "cells", flattened(Grid2({0, 0}, {rows, Index{3}}), LayoutLeft{}),
      KOKKOS_LAMBDA(Index at, double& sum) { sum += coarse(at % rows, at / rows); },
      Kokkos::Sum<double>(sums[2]));
  return sums;
}

TEST(FieldLaunches, ReductionsKeepTheirBitsOnAnySplit) {
  for_all_splits(20'000, [](const Case& drawn) {
    const std::vector<double> sums = rough_sums(drawn.group, drawn.rows, drawn.seed);
    EXPECT_EQ(sums, rough_sums(drawn.alone, drawn.rows, drawn.seed));
    const std::vector<double> values = rough_values(3 * drawn.rows, drawn.seed);
    EXPECT_NEAR(sums[1], serial_sum(values), 1e-13 * sum_of_magnitudes(values));
    EXPECT_EQ(sums[1], sums[2]);
  });
}

/// How many elements within `width` rows of each row are not where the ring of rows has them.
template <class Layout>
int misplaced_in_halos(const Group& group, int rows, int width) {
  const UseGroup used(group);
  const Field<int**, Layout> field("ring", rows, 3, Halo{width, Ends::periodic});
  pk::parallel_for(
      Grid2({0, 0}, {rows, 3}), KOKKOS_LAMBDA(int i, int j) { field(i, j) = 1 + 3 * i + j; });
  pk::exchange_halo(field);
  const Field<const int**, Layout> ring = field;
  int misplaced = 0;
  pk::parallel_reduce(
      Grid2({0, 0}, {rows, 3}),
      KOKKOS_LAMBDA(int i, int j, int& count) {
        for (int row = i - width; row <= i + width; ++row) {
          count += int{ring(row, j) != 1 + 3 * ((row + width * rows) % rows) + j};
        }
      },
      misplaced);
  return misplaced;
}

TEST(FieldLaunches, HalosMayComeFromManyDevicesAtOnce) {
  for_all_splits(40, [](const Case& drawn) {
    const int rows = 1 + static_cast<int>(drawn.rows);
    const int width = 1 + static_cast<int>(drawn.seed % 12);
    EXPECT_EQ(misplaced_in_halos<LayoutLeft>(drawn.group, rows, width), 0);
    EXPECT_EQ(misplaced_in_halos<LayoutRight>(drawn.group, rows, width), 0);
  });
}

struct CountResidues {
  using value_type = int[];
  int value_count = 3;
  KOKKOS_FUNCTION void operator()(int i, int* counts) const { ++counts[i % 3]; }
};

KERNEL_TEST(FieldLaunches, TakeEveryKindOfResult) {
  const Group group = devices(3);
  const UseGroup used(group);
  using Lowest = Kokkos::MinLoc<double, int>;
  Lowest::value_type lowest;
  pk::parallel_reduce(
      "lowest", 100,
      KOKKOS_LAMBDA(int i, Lowest::value_type& own) {
        if (std::abs(i - 61) < own.val) own.val = std::abs(i - 61), own.loc = i;
      },
      Lowest(lowest));
  EXPECT_EQ(lowest.loc, 61);

  const auto count = KOKKOS_LAMBDA(Index, long& sum) { ++sum; };
  long variable = 0;
  pk::parallel_reduce("range", range(group, 7), count, variable);
  EXPECT_EQ(variable, 7);
  const Kokkos::View<long> view("view");
  pk::parallel_reduce("view", 8, count, view);
  Kokkos::deep_copy(variable, view);
  EXPECT_EQ(variable, 8);
  EXPECT_EQ(pk::parallel_reduce("scalar", Kokkos::RangePolicy<>(1, 10), count, Sum<long>{}).value(),
            9);
  int counts[3] = {};
  pk::parallel_reduce(10, CountResidues{}, counts);
  EXPECT_EQ(std::vector(counts, counts + 3), (std::vector{4, 3, 3}));
}

KERNEL_TEST(FieldLaunches, TeamsTakeBlocksOfRowsAndAddInAReduction) {
  const UseGroup used(devices(3));
  const Field<int*> x("x", 1000, Blocks{48});
  const Field<int*, Kokkos::MemoryTraits<Kokkos::Atomic>> bins("bins", 2, Table{});
  int teams = 0;
  pk::parallel_reduce(
      "blocks", Kokkos::TeamPolicy<>(21, Kokkos::AUTO),
      KOKKOS_LAMBDA(const Kokkos::TeamPolicy<>::member_type& team, int& sum) {
        Kokkos::parallel_for(Kokkos::TeamThreadRange(team, 48), [&](int k) {
          const int i = team.league_rank() * 48 + k;
          if (i < 1000) x(i) = i, ++bins(i % 2);
        });
        if (team.team_rank() == 0) ++sum;
      },
      teams);
  std::vector<int> expected(1000);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(to_vector(x.array()), expected);
  EXPECT_EQ(teams, 21);
  EXPECT_EQ(create_mirror_view_and_copy(Kokkos::HostSpace{}, bins)(1), 500);
}

std::vector<double> diffused_noise(const Group& group, bool is_replayed) {
  const UseGroup used(group);
  const Field<double*> x("x", 500, AutoHalo{1});
  const Field<double*> y("y", 500, AutoHalo{1});
  const RandomPool pool(7);
  const auto shake = KOKKOS_LAMBDA(int i) {
    auto generator = pool.get_state(i);
    x(i) = y(i) + generator.rand(-1000, 1001);
    pool.free_state(generator);
  };
  const auto mix = KOKKOS_LAMBDA(int i) { y(i + 1) = x(i) - x(i + 1); };
  const auto step = [&] {
    pk::parallel_for("shake", 500, shake);
    pk::parallel_for("mix", 499, mix);
  };
  if (is_replayed) repeat(group, 20, step);
  for (int done = 0; done < 20 && !is_replayed; ++done) step();
  EXPECT_EQ(pool.launches(), 20);
  return to_vector(x.array());
}

TEST(FieldLaunches, APoolAndAutomaticHalosGiveTheSameOnAnyDevicesAndInAReplay) {
  const std::vector<double> alone = diffused_noise(devices(1), false);
  EXPECT_GT(std::set(alone.begin(), alone.end()).size(), 490U);
  for (const bool is_replayed : {false, true}) {
    const Group group = devices({.devices = 3, .warn = [](const std::string&) {}});
    EXPECT_EQ(diffused_noise(group, is_replayed), alone);
  }
}

std::vector<double> drawn_from(const RandomPool& pool) {
  const Field<double*> x("x", 100);
  pk::parallel_for(
      "draw", 100, KOKKOS_LAMBDA(int i) { x(i) = pool.get_state(i).drand(); });
  return to_vector(x.array());
}

TEST(FieldLaunches, APoolGoesOnFromASavedCount) {
  const UseGroup used(devices(3));
  const RandomPool pool(7);
  const std::vector<double> first = drawn_from(pool);
  const RandomPool resumed(7);
  resumed.set_launches(pool.launches());
  const std::vector<double> second = drawn_from(pool);
  EXPECT_NE(second, first);
  EXPECT_EQ(drawn_from(resumed), second);
}

TEST(Generator, DrawsWithinItsBoundsWithTheRightMeans) {
  constexpr int draws = 20'000;
  double integers = 0;
  double floats = 0;
  for (int i = 0; i < draws; ++i) {
    Generator generator(Random(3, 0, i));
    const int integer = generator.rand(-2, 3);
    const float real = generator.frand(1, 2);
    ASSERT_TRUE(integer >= -2 && integer < 3 && real >= 1 && real <= 2);
    integers += integer;
    floats += real;
  }
  EXPECT_NEAR(integers / draws, 0, 0.04);
  EXPECT_NEAR(floats / draws, 1.5, 0.01);
}

void read_before(const ExecutionSpace& space, Rows own, const double* rows, double* result) {
  Kokkos::parallel_for(
      "read", Kokkos::RangePolicy<ExecutionSpace>(space, 0, own.size()),
      KOKKOS_LAMBDA(int i) { result[i] = own.begin + i == 0 ? -1 : rows[2 * i - 1]; });
}

KERNEL_TEST(FieldLaunches, ADeviceGetsItsOwnRowsWithTheHaloAround) {
  const UseGroup used(devices(3));
  const Field<double**, LayoutRight> a("a", 30, 2, AutoHalo{1});
  const Field<double*> before("before", 30);
  pk::parallel_for(
      "number", 30, KOKKOS_LAMBDA(int i) { a(i, 1) = i; });
  for_each_device(
      "read", [a = Field<const double**, LayoutRight>(a), before](const Device& device) {
        read_before(device.space(), device.own_rows(a), device.data(a), device.data(before));
      });
  std::vector<double> expected(30);
  std::iota(expected.begin(), expected.end(), -1);
  EXPECT_EQ(to_vector(before.array()), expected);
}

}  // namespace pk::test
