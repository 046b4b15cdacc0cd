// Grids and plans are plain data, so these need no devices.
#include <gtest/gtest.h>

#include <random>
#include <tuple>
#include <vector>

#include <polykos/exchange/detail/halo_moves.hpp>
#include <polykos/exchange/detail/row_moves.hpp>

namespace pk::detail {
namespace {

ArrayShape cube_of(Index side) { return {{side, side, side}, 3, false, 0, 1, 2}; }

Decomposition even_boxes(const ArrayShape& shape, int devices, const Along& along = {0, 1, 2}) {
  return boxes_for("u", shape, along, std::vector(devices, 1.0));
}

/// What all ranks receive, each by its own plan.
Index halo_elements(const ArrayShape& shape, const Decomposition& cuts, Halo halo, int ranks) {
  Index elements = 0;
  for (int rank = 0; rank < ranks; ++rank) {
    std::size_t moves = 0;
    for (const auto& round :
         plan_box_halo(shape, cuts, BoxHalo::of(halo, shape), {rank, rank + 1})) {
      moves += round.size();
      for (const BoxMove& move : round) elements += move.to.index == rank ? move.box.size() : 0;
    }
    EXPECT_LE(moves, 12U);
  }
  return elements;
}

TEST(BoxPlans, HalosOf1024RanksAreATwentiethOfSlabs) {
  const ArrayShape shape = cube_of(1024);
  const Partition rows({.rows = 1024, .is_fine = true}, std::vector(1024, 1.0));
  const Index of_slabs = halo_elements({shape.extents, 3}, rows, Halo{1}, 1024);
  EXPECT_EQ(of_slabs, Index{2} * 1023 * 1024 * 1024);
  const Decomposition boxes = even_boxes(shape, 1024);
  EXPECT_EQ(boxes.grid_text(), "16x8x8");
  EXPECT_EQ(halo_elements(shape, boxes, Halo{1}, 1024), Index{2} * (15 + 7 + 7) * 1024 * 1024);
  const Index with_corners = halo_elements(shape, boxes, Halo{1}.with_corners(), 1024);
  EXPECT_EQ(with_corners, Index{1054} * 1038 * 1038 - Index{1024} * 1024 * 1024);
  EXPECT_LE(20 * with_corners, of_slabs);
}

TEST(BoxPlans, TheGridFollowsTheShapeAndWhatIsGiven) {
  EXPECT_EQ(even_boxes(cube_of(512), 8).grid_text(), "2x2x2");
  EXPECT_EQ(even_boxes(cube_of(512), 7).grid_text(), "7x1x1");
  EXPECT_EQ(even_boxes(cube_of(512), 8, Along{0, 1, 2}.on_grid(0, 0, 1)).grid_text(), "4x2x1");
  EXPECT_EQ(even_boxes({{100, 40'000}, 2, false, 0, 1}, 8, {0, 1}).grid_text(), "1x8");
  EXPECT_EQ(boxes_for("u", cube_of(512), {0, 1, 2}, std::vector{1., 2., 1., 0.}).grid_text(),
            "4x1x1");
}

TEST(BoxPlans, ThousandsOfDevicesGetEvenShares) {
  for (const int devices : {1000, 1024, 3072, 4096}) {
    for (const Index side : {2048, 3000, 4096}) {
      const Decomposition boxes = even_boxes(cube_of(side), devices);
      Index largest = 0;
      Index all = 0;
      for (DeviceId device; device.index != devices; ++device.index) {
        largest = std::max(largest, boxes.box_on(cube_of(side), device).size());
        all += boxes.box_on(cube_of(side), device).size();
      }
      EXPECT_EQ(all, side * side * side);
      EXPECT_LE(largest * devices, all + all / 7) << side << " on " << boxes.grid_text();
    }
  }
}

TEST(BoxPlans, ComputedCutsAreThoseOfAnyEqualWeights) {
  for (const int devices : {65, 1000, 4096}) {
    for (const Index rows : {Index{0}, Index{77}, Index{1} << 28, Index{10'000'000'019}}) {
      const Partition computed(rows, std::vector(devices, 1.0));
      EXPECT_EQ(computed, Partition(rows, std::vector(devices, 2.0)));
      for (DeviceId device; device.index != devices; ++device.index) {
        const Interval own = computed.rows_of(device);
        ASSERT_TRUE(own.empty() || computed.owner_of(own.begin) == device);
        ASSERT_LE(own.size(), rows / devices + rows / devices / 7 + 1);
      }
    }
  }
}

TEST(BoxPlans, ARanksPlanOfRowsIsItsPartOfTheWhole) {
  using Move = std::tuple<int, Index, Index, int, Index>;
  std::mt19937 random(3);
  for (int trial = 0; trial < 1000; ++trial) {
    std::vector<double> weights(1 + random() % 12);
    for (double& weight : weights) weight = static_cast<double>(random() % 3);
    weights[random() % weights.size()] += 1;
    SplitRule rule{static_cast<Index>(random() % 30)};
    if (random() % 2 == 0) rule.family.root_rows = std::max<Index>(rule.rows, 1);
    const Partition partition(rule, weights);
    const Halo halo{static_cast<Index>(1 + random() % 7), static_cast<Ends>(random() % 2)};
    const auto first = static_cast<Index>(random() % weights.size());
    const Interval local{first, std::min(first + 1 + trial % 3, std::ssize(weights))};
    const auto with_local_end = [&](const std::vector<RowMove>& moves) {
      std::vector<Move> kept;
      for (const auto& [from, rows, to, there] : moves) {
        if (!local.contains({from.index, from.index + 1}) &&
            !local.contains({to.index, to.index + 1}))
          continue;
        kept.emplace_back(from.index, rows.begin, rows.end, to.index, there.begin);
      }
      return kept;
    };
    ASSERT_EQ(with_local_end(plan_halo(partition, halo, local)),
              with_local_end(plan_halo(partition, halo, {0, partition.devices()})));
  }
}

}  // namespace
}  // namespace pk::detail
