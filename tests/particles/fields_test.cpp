#include <algorithm>

#include "particles/particles.hpp"

namespace pk::test {

struct Swarm {
  Swarm(const Group& group, const std::vector<double>& start)
      : x("x", start.size(), group, Halo{1}),
        ids("ids", start.size(), group),
        found("found", start.size(), group),
        cells(group, "cells", {.upper = {1}, .cells = {9}, .ends = {Ends::periodic}}) {
    deep_copy(x.array(), start);
    deep_copy(ids.array(), counting(std::ssize(start)));
  }

  Field<double*> x;
  Field<Index*> ids;
  Field<Index* [2], LayoutLeft> found;
  Cells<1> cells;
};

inline std::vector<Index> halve_and_breed(const Swarm& swarm) {
  const Field<const double*> x = swarm.x;
  const Field<const Index*> ids = swarm.ids;
  const auto is_odd = KOKKOS_LAMBDA(Index i) { return ids(i) % 2 == 1; };
  const Index left = remove_if("odd", is_odd, swarm.x, swarm.ids);
  const auto breed = KOKKOS_LAMBDA(Index i, Emitter<double, Index> & out) {
    if (ids(i) % 3 == 0) out(x(i) / 2, -1 - ids(i));
  };
  return {left, emit("breed", left, breed, swarm.x, swarm.ids)};
}

inline void count_neighbours(const Swarm& swarm) {
  const Field<const double*> x = swarm.x;
  const auto found = swarm.found;
  const auto cells = swarm.cells.read();
  pk::parallel_for(
      "count", range(x.group(), static_cast<Index>(x.extent(0))), KOKKOS_LAMBDA(Index i) {
        found(i, 0) = 0;
        cells.for_each_near(i, [&](Index j) { found(i, 0) += fabs(x(j) - x(i)) < 0.1 ? 1 : 0; });
        found(i, 1) = static_cast<Index>(x.extent(0));
      });
}

TEST(ParticleFields, AreRemovedFromGrownAndBinnedOnAnySplit) {
  for_all_splits(200, [](const Case& drawn) {
    std::mt19937_64 random(drawn.seed);
    std::vector<double> start(drawn.rows);
    for (double& x : start) x = static_cast<double>(random() >> 11) * 0x1p-53;
    std::vector<std::pair<double, Index>> serial;
    for (Index i = 0; i < drawn.rows; i += 2) serial.emplace_back(start[i], i);
    const Index left = std::ssize(serial);
    for (Index i = 0; i < drawn.rows; i += 6) serial.emplace_back(start[i] / 2, -1 - i);
    const Index rows = std::ssize(serial);
    std::stable_sort(serial.begin(), serial.end(), [](const auto& a, const auto& b) {
      return std::floor(9 * a.first) < std::floor(9 * b.first);
    });
    std::vector<Index> ids;
    std::vector<Index> found;
    for (const auto& [x, id] : serial) {
      Index near = 0;
      for (const auto& other : serial) near += std::abs(other.first - x) < 0.1 ? 1 : 0;
      ids.push_back(id);
      found.insert(found.end(), {near, rows});
    }

    const Swarm swarm(drawn.group, start);
    EXPECT_THAT(halve_and_breed(swarm), testing::ElementsAre(left, rows - left));
    resize(swarm.found.array(), rows);
    EXPECT_EQ(static_cast<Index>(swarm.x.extent(0)), rows);
    EXPECT_EQ(static_cast<Index>(swarm.found.size()), 2 * rows);
    swarm.cells.bin(swarm.x, swarm.ids);
    exchange_halo(swarm.x);
    if (rows > 0) count_neighbours(swarm);
    const auto mirror = create_mirror_view_and_copy(Kokkos::HostSpace{}, swarm.ids);
    EXPECT_EQ(std::vector(mirror.data(), mirror.data() + mirror.size()), ids);
    EXPECT_EQ(to_vector(swarm.found.array()), found);
  });
}

TEST(ParticleFields, AreSortedAndPermuted) {
  const Group group = devices(3);
  const Field<int*> keys("keys", 5, group);
  const Field<Index*> carried("carried", 5, group);
  const Field<Index*> later("later", 5, group);
  deep_copy(keys.array(), std::vector{3, -1, 3, 0, -1});
  deep_copy(carried.array(), counting(5));
  deep_copy(later.array(), counting(5));
  Permutation order;
  sort_by_key(order, keys, carried);
  permute(order, later);
  EXPECT_THAT(to_vector(carried.array()), testing::ElementsAre(1, 4, 3, 0, 2));
  EXPECT_EQ(to_vector(later.array()), to_vector(carried.array()));
}

KERNEL_TEST(ParticleFields, DepositOntoAFieldAndReadFromIt) {
  const Group group = devices(3);
  const Swarm swarm(group, {8.5 / 9, 0.25 / 9, 4.0 / 9, 0.5 / 9});
  const Field<double*> grid("grid", 9, group);
  const Field<double*> seen("seen", 4, group);
  swarm.cells.bin(swarm.x, swarm.ids);
  const Ghosts near = swarm.cells.ghosts(grid.array().split());
  const Field<const double*> x = swarm.x;
  const auto box = swarm.cells.grid();
  const auto sums = near.add(grid.array());
  scatter_add(
      "deposit", range(group, 4), KOKKOS_LAMBDA(Index i) {
        box.for_each_corner({x(i)},
                            [&](CellGrid<1>::Indices node, double part) { sums(node[0]) += part; });
      });
  exchange_ghosts(grid.array(), near);
  const auto charge = near.read(grid.array());
  parallel_for(
      "read", range(group, 4), KOKKOS_LAMBDA(Index i) {
        box.for_each_corner({x(i)}, [&](CellGrid<1>::Indices node, double part) {
          seen(i) += part * charge(node[0]);
        });
      });
  const auto are_near = [](const std::vector<double>& values) {
    return testing::Pointwise(testing::DoubleNear(1e-12), values);
  };
  EXPECT_THAT(to_vector(grid.array()), are_near({1.75, 0.75, 0, 0, 1, 0, 0, 0, 0.5}));
  EXPECT_THAT(to_vector(seen.array()), are_near({1.5, 1.25, 1, 1.125}));
}

TEST(ParticleFields, ThatAreNotPlainRowsAreRefused) {
  const Group group = devices(2);
  const Field<int*> table("table", 12, group, Table{});
  const Field<int*> flat("flat", 12, group, Flat{4});
  expect_error<UsageError>([&] { sort_by_key(table); }, {"'table'", "not split"});
  expect_error<UsageError>([&] { resize(flat.array(), 16); }, {"'flat'", "fixed"});
}

}  // namespace pk::test
