#include <algorithm>
#include <cmath>

#include "particles/particles.hpp"

namespace pk::test {

inline std::vector<double> rising_weights(const Group& group) {
  std::vector<double> weights(group.size());
  std::iota(weights.begin(), weights.end(), 1);
  return weights;
}

/// Particles in a box from -1 to 3: anywhere, in one corner, or all at one point.
template <int Dim>
struct Cloud {
  explicit Cloud(const Case& drawn) : grid{.reach = static_cast<int>(drawn.pick(3, 0))} {
    for (int d = 0; d < Dim; ++d) {
      grid.lower[d] = -1;
      grid.upper[d] = 3;
      grid.cells[d] = 1 + drawn.pick(d == 0 ? 20 : 7, 1 + d);
      grid.ends[d] = drawn.pick(2, 4 + d) == 0 ? Ends::fixed : Ends::periodic;
    }
    std::mt19937_64 random(drawn.seed);
    const double spread = std::array{4.0, 4.0, 0.9, 0.0}[drawn.pick(4, 7)];
    for (Index k = 0; k < Dim * drawn.rows; ++k) {
      x.push_back(-1 + spread * static_cast<double>(random() >> 11) * 0x1p-53);
    }
  }

  Index index(Index particle, int d) const {
    return static_cast<Index>((x[particle * Dim + d] + 1) / 4 * static_cast<double>(grid.cells[d]));
  }
  Index cell(Index particle) const {
    Index number = 0;
    for (int d = 0; d < Dim; ++d) number = number * grid.cells[d] + index(particle, d);
    return number;
  }
  bool are_near(Index one, Index other) const {
    for (int d = 0; d < Dim; ++d) {
      const Index gap = std::abs(index(one, d) - index(other, d));
      const bool wraps = grid.ends[d] == Ends::periodic && grid.cells[d] - gap <= grid.reach;
      if (gap > grid.reach && !wraps) return false;
    }
    return true;
  }

  CellGrid<Dim> grid;
  std::vector<double> x;
};

template <int Dim>
struct Survey {
  CellView<Dim> cells;
  View<const Index> ids;
  View<Index, 2> found;

  KOKKOS_FUNCTION void operator()(Index i) const {
    Index squares = 0;
    cells.for_each_near(i, [&](Index j) { squares += (1 + ids(j)) * (1 + ids(j)); });
    found(i, 0) = squares;
    found(i, 1) = cells.cell(i);
    found(i, 2) = cells.end(cells.cell(i)) - cells.begin(cells.cell(i));
  }
};

template <int Dim>
void expect_serial_neighbours(const Case& drawn) {
  const Cloud<Dim> cloud(drawn);
  std::vector<Index> order = counting(drawn.rows);
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return cloud.cell(a) < cloud.cell(b); });
  std::vector<Index> expected;
  for (const Index one : order) {
    Index squares = 0;
    Index mates = 0;
    for (Index other = 0; other < drawn.rows; ++other) {
      if (!cloud.are_near(one, other)) continue;
      squares += (1 + other) * (1 + other);
      mates += cloud.cell(one) == cloud.cell(other) ? 1 : 0;
    }
    expected.insert(expected.end(), {squares, cloud.cell(one), mates});
  }

  const Array<double, 2, LayoutLeft> x(drawn.group, "x", {drawn.rows, Dim});
  deep_copy(x, cloud.x);
  const auto ids = array_of(drawn.group, "ids", counting(drawn.rows), Halo{1});
  const Array<Index, 2> found(drawn.group, "found", {drawn.rows, 3});
  const Cells<Dim> cells(drawn.group, "cells", cloud.grid);
  cells.bin(x, ids);
  exchange_halo(ids);
  if (drawn.pick(3, 8) == 0) rebalance(drawn.group, rising_weights(drawn.group));
  parallel_for("survey", ids.range(),
               Survey<Dim>{cells.read(), ids.read_with_halo(), found.write()});
  EXPECT_EQ(to_vector(ids), order);
  EXPECT_EQ(to_vector(x), picked(cloud.x, order, Dim));
  EXPECT_EQ(to_vector(found), expected);
}

TEST(Cells, FindTheSerialNeighboursOnAnySplit) {
  for_all_splits(150, [](const Case& drawn) {
    expect_serial_neighbours<1>(drawn);
    expect_serial_neighbours<2>(drawn);
    expect_serial_neighbours<3>(drawn);
  });
}

struct Deposit {
  CellGrid<2> grid;
  View<const double, 2> x;
  ScatterView<double, 2> charge;

  KOKKOS_FUNCTION void operator()(Index i) const {
    grid.for_each_corner({x(i, 0), x(i, 1)}, [&](CellGrid<2>::Indices node, double weight) {
      charge(node[0], node[1]) += weight;
    });
  }
};

struct Interpolate {
  CellGrid<2> grid;
  View<const double, 2> x;
  GhostView<double, 2> charge;
  View<double> seen;

  KOKKOS_FUNCTION void operator()(Index i) const {
    seen(i) = 0;
    grid.for_each_corner({x(i, 0), x(i, 1)}, [&](CellGrid<2>::Indices node, double weight) {
      seen(i) += weight * charge(node[0], node[1]);
    });
  }
};

inline Index nodes_of(const CellGrid<2>& grid, int d) {
  return grid.cells[d] + (grid.ends[d] == Ends::fixed ? 1 : 0);
}

/// The charge on the grid, and what each particle reads from it.
inline std::pair<std::vector<double>, std::vector<double>> there_and_back(const Group& group,
                                                                          const Cloud<2>& cloud,
                                                                          bool rebalances) {
  const Index rows = std::ssize(cloud.x) / 2;
  const Array<double, 2> x(group, "x", {rows, 2});
  const Array<double> seen(group, "seen", rows);
  const Array<double, 2> charge(group, "charge",
                                {nodes_of(cloud.grid, 0), nodes_of(cloud.grid, 1)});
  const Cells<2> cells(group, "cells", cloud.grid);
  // An earlier plan, for particles that were elsewhere, must not be taken for this one.
  deep_copy(x, 2.9);
  cells.bin(x);
  cells.ghosts(charge.split());
  deep_copy(x, cloud.x);
  cells.bin(x);
  const Ghosts near = cells.ghosts(charge.split());
  if (rebalances) rebalance(group, rising_weights(group));
  scatter_add("deposit", seen.range(), Deposit{cloud.grid, x.read(), near.add(charge)});
  exchange_ghosts(charge, near);
  parallel_for("read", seen.range(),
               Interpolate{cloud.grid, x.read(), near.read(charge), seen.write()});
  return {to_vector(charge), to_vector(seen)};
}

TEST(Cells, DepositAndInterpolateWithTheSameBitsOnAnySplit) {
  for_all_splits(1000, [](const Case& drawn) {
    const Cloud<2> cloud(drawn);
    const auto [charge, seen] = there_and_back(drawn.group, cloud, drawn.pick(3, 8) == 0);
    EXPECT_EQ(std::pair(charge, seen), there_and_back(drawn.alone, cloud, false));

    const Index nodes[2] = {nodes_of(cloud.grid, 0), nodes_of(cloud.grid, 1)};
    std::vector<double> serial(charge.size());
    for (Index i = 0; i < drawn.rows; ++i) {
      for (int corner = 0; corner < 4; ++corner) {
        Index node = 0;
        double weight = 1;
        for (int d = 0; d < 2; ++d) {
          const Index k = cloud.index(i, d) + (corner >> d & 1);
          const double at = (cloud.x[2 * i + d] + 1) / 4 * static_cast<double>(cloud.grid.cells[d]);
          weight *= 1 - std::abs(at - static_cast<double>(k));
          node = node * nodes[d] + k % nodes[d];
        }
        serial[node] += weight;
      }
    }
    EXPECT_THAT(charge, testing::Pointwise(testing::DoubleNear(1e-9), serial));
    // Reading is the transpose of depositing.
    EXPECT_NEAR(serial_sum(seen),
                std::inner_product(serial.begin(), serial.end(), serial.begin(), 0.0), 1e-6);
  });
}

TEST(Cells, AParticleOutsideTheGridIsNamedAndNothingMoves) {
  const Group group = warned_devices(3);
  const Cells<2> cells(group, "cells", {.upper = {4, 2}, .cells = {4, 2}});
  const Array<double, 2> x(group, "x", {5, 2});
  const auto ids = array_of(group, "ids", counting(5));
  const std::vector<double> before{3, 1, 2, 1, 0, 0, 1.5, 2, -1, 0};
  deep_copy(x, before);
  expect_error<UsageError>([&] { cells.bin(x, ids); },
                           {"particle 3 of 'x' is at (1.5, 2)", "[0, 4) x [0, 2)"});
  EXPECT_EQ(to_vector(x), before);
  EXPECT_EQ(to_vector(ids), counting(5));
  expect_error<UsageError>([&] { cells.ghosts(Split(group, 4)); }, {"before a bin()"});
  deep_copy(x, std::nan(""));
  expect_error<UsageError>([&] { cells.bin(x); }, {"particle 0 of 'x' is at (nan, nan)"});
  deep_copy(x, 1.0);
  cells.bin(x);
  expect_error<UsageError>([&] { cells.ghosts(Split(group, 9)); }, {"4 rows", "one of 9"});
  expect_error<UsageError>([&] { Cells<1>(group, "flat", {.upper = {0}, .cells = {3}}); },
                           {"'flat'", "3 cells over [0, 0)"});
}

TEST(CellCosts, ACrowdedCellIsSharedAndASteadyBinningAllocatesNothing) {
  const Group group = own_devices(4, Route::peer);
  const Cells<1> cells(group, "cells", {.upper = {1}, .cells = {100}});
  const Array<double> x(group, "x", 4096);
  deep_copy(x, 0.5);
  cells.bin(x);
  const Counters before = group.counters();
  cells.bin(x);
  for (const DeviceId device : group.local_devices()) EXPECT_EQ(x.rows_on(device).size(), 1024);
  EXPECT_EQ(group.counters().allocations, before.allocations);
  EXPECT_LT(group.counters().bytes_between_devices - before.bytes_between_devices, 1024);
}

TEST(Cells, ReplayedStepsFollowABinningInTheHook) {
  const Group group = devices(3);
  const Index rows = 40;
  const Cells<1> cells(group, "cells", {.upper = {40}, .cells = {20}, .ends = {Ends::periodic}});
  const auto x = array_of(group, "x", counting<double>(rows));
  const auto ids = array_of(group, "ids", std::vector<Index>(rows), Halo{1});
  const Array<Index, 2> found(group, "found", {rows, 3});
  cells.bin(x, ids);
  std::vector<Index> neighbours;
  const auto hook = [&](const auto& /*progress*/) {
    neighbours.push_back(to_vector(found).front());
    deep_copy(x, 7.0);
    cells.bin(x, ids);
  };
  const auto step = [&] {
    exchange_halo(ids);
    parallel_for("survey", ids.range(),
                 Survey<1>{cells.read(), ids.read_with_halo(), found.write()});
  };
  repeat(group, 25, step, {.hook_every = 10, .hook = hook});
  ASSERT_GE(neighbours.size(), 2U);
  EXPECT_EQ(neighbours[0], 6);
  EXPECT_EQ(neighbours[1], rows);
}

}  // namespace pk::test
