// Reductions over boxes give a serial loop's sums, and one device's bits.
#include "boxes/drawn.hpp"

namespace pk::test {

template <class Layout>
struct AddCells {
  View<const double, 3, Layout> u;
  POLYKOS_FUNCTION void operator()(Index i, Index j, Index k, double& sum, Index& visits) const {
    sum += u(i, j, k);
    visits += 1 + i + 3 * j + 7 * k;
  }
};

template <class Layout>
void expect_steady_sums(const Group& group, const Group& alone, const SerialGrid<3>& cells,
                        const Along& along, int margin) {
  const std::vector<double> values = rough_values(cells.size(), cells.size());
  const auto sums_on = [&](const Group& some, const Along& boxes) {
    const auto u = cells.upload<Layout>(some, "u", values, {}, boxes);
    const auto [sum, visits] = parallel_reduce(
        "sum", u.range().interior(margin), AddCells<Layout>{u.read()}, Sum<double>{}, Sum<Index>{});
    return std::pair{sum.value(), visits.value()};
  };
  const auto sums = sums_on(group, along);
  EXPECT_EQ(sums, sums_on(alone, along.on_grid(0)));
  std::vector<double> inner;
  Index visits = 0;
  SerialGrid<3>{cells.extents}.for_each_updated(margin, [&](Index flat, const auto& at) {
    inner.push_back(values[flat]);
    visits += 1 + at[0] + 3 * at[1] + 7 * at[2];
  });
  EXPECT_NEAR(sums.first, serial_sum(inner), 1e-13 * sum_of_magnitudes(inner));
  EXPECT_EQ(sums.second, visits);
}

#ifndef POLYKOS_HOST_LANES
TEST(Boxes, ReductionsKeepTheirBitsOnAnyGrid) {
  for_all_splits(100, [](const Case& drawn) {
    const auto expect =
        drawn.pick(2, 0) == 0 ? expect_steady_sums<LayoutRight> : expect_steady_sums<LayoutLeft>;
    expect(drawn.group, drawn.alone, drawn_cells(drawn), drawn_boxes(drawn),
           static_cast<int>(drawn.pick(3, 9)));
  });
}
#endif

LANES_TEST(Boxes, BricksMayHaveMoreItemsThanATeamHasLanes) {
  const Group group = devices(6);
  const Group alone = devices(1);
  expect_steady_sums<LayoutRight>(group, alone, {{3, 4, 2500}}, {0, 1}, 0);
  expect_steady_sums<LayoutLeft>(group, alone, {{37, 33, 150}}, {0, 1}, 1);
  expect_steady_sums<LayoutRight>(group, alone, {{12, 9, 10}}, {0, 1, 2}, 1);
}

}  // namespace pk::test
