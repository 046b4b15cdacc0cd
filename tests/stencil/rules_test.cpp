// Rules of every kind give a serial loop's values, and the bits of single steps on one device.
#include <gmock/gmock.h>

#include "stencil/serial.hpp"
#include "support/devices.hpp"

namespace pk::test {

/// No two offsets have one weight, and nvcc has a choice of products to contract.
template <class T, int Radius>
struct Lopsided2 {
  FOR_BOTH_WINDOWS
  template <class Near>
  POLYKOS_FUNCTION T operator()(const Near& u) const {
    T sum = u(Radius, -Radius) * T(0.11) + u(-Radius, 1) * u(1, Radius) * T(0.07);
    for (int k = -Radius; k <= Radius; ++k) {
      sum +=
          (u(k, 0) * T(0.3 + 0.01 * k) + u(0, k) * T(0.4 - 0.02 * k)) * T(1.0 / (2 * Radius + 1));
    }
    return sum + static_cast<T>((u.index(0) + 3 * u.index(1)) % 7) * T(0.01);
  }
};

template <class T, int Radius>
struct Lopsided3 {
  FOR_BOTH_WINDOWS
  template <class Near>
  POLYKOS_FUNCTION T operator()(const Near& u) const {
    return u(-Radius, 0, 0) * T(0.11) + u(Radius, 0, 1) * T(0.12) + u(0, -Radius, 0) * T(0.13) +
           u(1, Radius, 0) * u(0, 0, 0) * T(0.14) + u(0, -1, -Radius) * T(0.15) +
           u(-Radius, Radius, Radius) * T(0.16) +
           static_cast<T>((u.index(0) + 2 * u.index(1) + 3 * u.index(2)) % 7) * T(0.01);
  }
};

/// Two fields of two types, a coefficient with a window, and a material that indexes a table.
template <class Table>
struct Coupled {
  Table rates;

  FOR_BOTH_WINDOWS
  template <class U, class V, class K, class Material>
  POLYKOS_FUNCTION void operator()(const U& u, const V& v, const K& k, const Material& material,
                                   double& next_u, float& next_v) const {
    next_u = rates[material(0, 0)] * (k(-2, 0) * u(2, 0) + k(1, 2) * u(-1, -2)) + 0.1 * v(2, 1);
    if (material(-1, 1) != 0) next_v = 0.5F * v(-2, 2) + static_cast<float>(0.25 * u(0, 1));
  }
};

struct TableOnDevice {
  View<const double> view;
  POLYKOS_FUNCTION double operator[](int index) const { return view(index); }
};

namespace {

/// One dimension has the drawn rows and is split. Another is now and then wider than a tile.
template <int Rank>
SerialGrid<Rank> draw_grid(const Case& drawn, int split) {
  SerialGrid<Rank> grid{};
  for (int d = 0; d < Rank; ++d) {
    const Index most = drawn.pick(4, 10 + d) > 0 ? 16 : Rank == 2 ? 300 : 70;
    grid.extents[d] = d == split ? drawn.rows : 1 + drawn.pick(most, 20 + d);
    grid.ends[d] = drawn.pick(2, 30 + d) == 0 ? Ends::fixed : Ends::periodic;
    if (d != split && drawn.pick(3, 40) > 0) grid.extents[d] = divide_up(grid.extents[d], 8) * 8;
  }
  return grid;
}

template <int Radius, int Rank, class T, class Layout, class Rule>
void expect_single_steps(const SerialGrid<Rank>& grid, const Case& drawn, Along along,
                         StencilOptions options, const Rule& rule) {
  std::vector<T> values = grid.template random_values<T>(drawn.seed);
  const auto fused =
      grid.template upload<Layout>(drawn.group, "fused", values, {drawn.pick(3, 4)}, along);
  const auto single = grid.template upload<Layout>(drawn.alone, "single", values);
  options.ends = grid.ends;
  options.measures_change = true;
  const StencilResult result = stencil_steps<Radius>("fused", options, rule, fused);
  options.depth = 1;
  const StencilResult alone = stencil_steps<Radius>("single", options, rule, single);
  double change = 0;
  for (Index step = 0; step < options.steps; ++step) change = grid.step(Radius, rule, values);
  EXPECT_EQ(largest_difference(to_vector(fused), to_vector(single)), 0);
  EXPECT_LE(largest_difference(to_vector(fused), values), serial_tolerance<T>());
  EXPECT_EQ(result.largest_change, alone.largest_change);
  EXPECT_NEAR(result.largest_change, change, serial_tolerance<T>());
}

template <int Radius, int Rank, class T, class Layout>
void expect_single_steps_on_all_splits() {
  using Rule = std::conditional_t<Rank == 2, Lopsided2<T, Radius>, Lopsided3<T, Radius>>;
  for_all_splits(Rank == 2 ? 40 : 14, [](const Case& drawn) {
    const Along along{static_cast<int>(drawn.pick(Rank, 1))};
    expect_single_steps<Radius, Rank, T, Layout>(draw_grid<Rank>(drawn, along.dimension), drawn,
                                                 along,
                                                 {.steps = 1 + drawn.pick(Rank == 2 ? 9 : 5, 2),
                                                  .depth = static_cast<int>(drawn.pick(6, 3))},
                                                 Rule{});
  });
}

/// Several tiles in each dimension, and on a GPU shards whose edges are kernels of their own.
template <int Radius, int Rank, class T, class Layout>
void expect_single_steps_across_tiles(std::array<Index, Rank> extents, Index steps) {
  using Rule = std::conditional_t<Rank == 2, Lopsided2<T, Radius>, Lopsided3<T, Radius>>;
  const Case drawn{devices({.devices = 2, .route = Route::staged}), devices(1), 0, 1};
  for (const Ends ends : {Ends::fixed, Ends::periodic}) {
    expect_single_steps<Radius, Rank, T, Layout>({extents, std::vector(Rank, ends)}, drawn, {},
                                                 {.steps = steps}, Rule{});
  }
}

TEST(Stencil, Radius1In2D) { expect_single_steps_on_all_splits<1, 2, double, LayoutRight>(); }
TEST(Stencil, Radius2In2D) { expect_single_steps_on_all_splits<2, 2, float, LayoutLeft>(); }
TEST(Stencil, Radius3In2D) { expect_single_steps_on_all_splits<3, 2, float, LayoutRight>(); }
TEST(Stencil, Radius4In2D) { expect_single_steps_on_all_splits<4, 2, double, LayoutLeft>(); }
TEST(Stencil, Radius1In3D) { expect_single_steps_on_all_splits<1, 3, double, LayoutLeft>(); }
TEST(Stencil, Radius2In3D) { expect_single_steps_on_all_splits<2, 3, float, LayoutRight>(); }
TEST(Stencil, Radius4In3D) { expect_single_steps_on_all_splits<4, 3, double, LayoutRight>(); }

TEST(Stencil, TilesMeetWithoutASeam) {
  if (backend_name() == "host") {
    expect_single_steps_across_tiles<1, 2, double, LayoutRight>({232, 136}, 4);
    expect_single_steps_across_tiles<2, 2, float, LayoutLeft>({520, 24}, 4);
    expect_single_steps_across_tiles<1, 3, double, LayoutLeft>({136, 40, 5}, 4);
    return;
  }
  expect_single_steps_across_tiles<1, 2, double, LayoutRight>({1000, 1000}, 16);
  expect_single_steps_across_tiles<2, 2, float, LayoutLeft>({1200, 1000}, 8);
  expect_single_steps_across_tiles<1, 3, double, LayoutLeft>({400, 72, 60}, 4);
}

TEST(Stencil, CouplesFieldsWithCoefficientsAndTables) {
  for_all_splits(40, [](const Case& drawn) {
    const Along along{static_cast<int>(drawn.pick(2, 1))};
    const SerialGrid<2> grid = draw_grid<2>(drawn, along.dimension);
    auto u = grid.random_values<double>(drawn.seed);
    auto v = grid.random_values<float>(drawn.seed + 1);
    const auto k = grid.random_values<double>(drawn.seed + 2);
    std::vector<int> material(k.size());
    for (std::size_t at = 0; at < k.size(); ++at) material[at] = static_cast<int>(k[at] * 100) % 3;
    const std::vector<double> rates{0.2, 0.3, 0.45};
    const Index steps = drawn.pick(9, 2);

    const auto run = [&](const Group& group, int depth) {
      const auto first = grid.upload(group, "u", u, {2}, along);
      const auto second = grid.upload(group, "v", v, {}, along);
      const Replicated<double> table(group, "rates", 3);
      deep_copy(table, rates);
      stencil_steps<2>("coupled", {.steps = steps, .ends = grid.ends, .depth = depth},
                       Coupled<TableOnDevice>{{table.read()}}, first, second,
                       read_only(grid.upload(group, "k", k, {20}, along)),
                       read_only(grid.upload(group, "material", material, {}, along)));
      return std::pair(to_vector(first), to_vector(second));
    };
    const auto fused = run(drawn.group, static_cast<int>(drawn.pick(5, 3)));
    EXPECT_EQ(fused, run(drawn.alone, 1));
    for (Index step = 0; step < steps; ++step) {
      const auto old_u = u;
      const auto old_v = v;
      grid.for_each_updated(2, [&](Index flat, const auto& at) {
        Coupled<const double*>{rates.data()}(grid.near(old_u, at), grid.near(old_v, at),
                                             grid.near(k, at), grid.near(material, at), u[flat],
                                             v[flat]);
      });
    }
    EXPECT_LE(largest_difference(fused.first, u), serial_tolerance<float>());
    EXPECT_LE(largest_difference(fused.second, v), serial_tolerance<float>());
  });
}

}  // namespace
}  // namespace pk::test
