// Arrays that are split into boxes give a serial loop's values, and one device's bits.
#include <functional>
#include <numeric>

#include <polykos/polykos.hpp>

#include "boxes/drawn.hpp"
#include "support/expect_error.hpp"

namespace pk::test {

/// Adds up a window with a different weight at each offset, as far as the halo reaches.
template <class From>
struct WeighWindow {
  From from;
  Index extents[3];
  bool is_split[3];
  Halo halo;
  bool is_periodic[3];

  FOR_BOTH_WINDOWS
  POLYKOS_FUNCTION Index operator()(Index i, Index j, Index k) const {
    Index sum = 0;
    for (int offset = 0; offset < 27; ++offset) {
      const Index by[] = {offset / 9 - 1, offset / 3 % 3 - 1, offset % 3 - 1};
      const Index at[] = {i + by[0] * halo.width, j + by[1] * halo.width, k + by[2] * halo.width};
      bool exists = halo.corners || by[0] * by[0] + by[1] * by[1] + by[2] * by[2] < 2;
      for (int d = 0; d < 3; ++d) {
        exists &= (at[d] >= 0 && at[d] < extents[d]) || (is_split[d] && is_periodic[d]);
      }
      if (exists) sum += (offset + 1) * from(at[0], at[1], at[2]);
    }
    return sum;
  }
};

template <class Layout>
struct WriteWindows {
  WeighWindow<View<const Index, 3, Layout>> window;
  View<Index, 3, Layout> to;
  POLYKOS_FUNCTION void operator()(Index i, Index j, Index k) const {
    to(i, j, k) = window(i, j, k) % 1009;
  }
};

template <class From>
WeighWindow<From> window_on(From from, const SerialGrid<3>& cells, Halo halo, const Along& along) {
  WeighWindow<From> window{from, {}, {}, halo, {}};
  for (int d = 0; d < 3; ++d) {
    window.extents[d] = cells.extents[d];
    window.is_split[d] = d == along.dimension || d == along.second || d == along.third;
    window.is_periodic[d] = cells.ends[d] == Ends::periodic;
  }
  return window;
}

template <class Layout>
void expect_serial_windows(const Case& drawn) {
  SerialGrid<3> cells = drawn_cells(drawn);
  Halo halo = halo_for(cells, 1 + drawn.pick(3, 7));
  halo.corners = drawn.pick(2, 8) == 0;
  const Along along = drawn_boxes(drawn);
  std::vector<Index> values(cells.size());
  std::iota(values.begin(), values.end(), 0);
  const auto u = cells.upload<Layout>(drawn.group, "u", values, halo, along);
  const auto v = zeros_like<Index>(u, "v");
  constexpr int rounds = 3;
  repeat(drawn.group, rounds, [&] {
    exchange_halo(u);
    parallel_for(
        "there", u.range(),
        WriteWindows<Layout>{window_on(u.read_with_halo(), cells, halo, along), v.write()});
    exchange_halo(v);
    parallel_for(
        "back", u.range(),
        WriteWindows<Layout>{window_on(v.read_with_halo(), cells, halo, along), u.write()});
  });
  for (int step = 0; step < 2 * rounds; ++step) {
    const std::vector<Index> old = values;
    const auto read = [&](Index i, Index j, Index k) {
      return cells.near(old, {i, j, k})(0, 0, 0);
    };
    const auto window = window_on(read, cells, halo, along);
    cells.for_each_updated(
        0, [&](Index flat, const auto& at) { values[flat] = window(at[0], at[1], at[2]) % 1009; });
  }
  EXPECT_EQ(to_vector(u), values);
}

TEST(Boxes, HalosHoldTheirOwnersValuesOnAnyGrid) {
  for_all_splits(20, [](const Case& drawn) {
    if (drawn.pick(2, 0) == 0) return expect_serial_windows<LayoutRight>(drawn);
    expect_serial_windows<LayoutLeft>(drawn);
  });
}

TEST(Boxes, CopiesKeepEveryElementOnAnyGrid) {
  for_all_splits(40, [](const Case& drawn) {
    const SerialGrid<3> cells = drawn_cells(drawn);
    const Shape<3> shape(cells.extents);
    const std::vector<double> values = rough_values(cells.size(), drawn.seed);
    const auto boxes = cells.upload(drawn.group, "boxes", values, Halo{1}, drawn_boxes(drawn));
    const Array<double, 3, LayoutLeft> others(drawn.group, "others", shape, Along{0, 1, 2});
    const Array<double, 3> slabs(drawn.group, "slabs", shape);
    deep_copy(others, boxes);
    deep_copy(slabs, others);
    deep_copy(boxes, 0.5);
    EXPECT_EQ(to_vector(boxes), std::vector(values.size(), 0.5));
    deep_copy(boxes, slabs);
    std::vector<double> weights(drawn.group.size());
    std::iota(weights.begin(), weights.end(), 1);
    rebalance(drawn.group, weights);
    EXPECT_EQ(to_vector(boxes), values);
    if (drawn.rows == 0 || boxes.along().dimension != 0) return;
    const Replicated<double> last(drawn.group, "last", cells.size() / drawn.rows);
    broadcast(last, boxes, drawn.rows - 1);
    EXPECT_EQ(to_vector(last), std::vector(values.end() - last.size(), values.end()));
  });
}

struct Skewed {
  FOR_BOTH_WINDOWS
  template <class Near>
  POLYKOS_FUNCTION double operator()(const Near& u) const {
    return 0.11 * u(-1, 0, 0) + 0.12 * u(1, 0, 1) + 0.13 * u(0, -1, 0) + 0.14 * u(1, 1, -1) +
           0.15 * u(-1, -1, -1) + 0.16 * u(0, 1, 1) + 0.01 * static_cast<double>(u.index(1) % 3);
  }
};

TEST(Boxes, FusedStepsKeepTheirBitsOnAnyGrid) {
  for_all_splits(20, [](const Case& drawn) {
    SerialGrid<3> cells = drawn_cells(drawn, 3);
    if (drawn.pick(2, 10) == 0) cells.extents[1] = 16;
    std::vector<double> values = cells.random_values<double>(drawn.seed);
    const auto u = cells.upload(drawn.group, "u", values, halo_for(cells, 0), drawn_boxes(drawn));
    const auto alone = cells.upload(drawn.alone, "u", values);
    const StencilOptions options{.steps = drawn.pick(6, 11),
                                 .measures_change = true,
                                 .depth = static_cast<int>(drawn.pick(4, 12))};
    const StencilResult result = stencil_steps<1>("skewed", options, Skewed{}, u);
    stencil_steps<1>("skewed", {.steps = options.steps, .ends = cells.ends}, Skewed{}, alone);
    double change = 0;
    for (Index step = 0; step < options.steps; ++step) change = cells.step(1, Skewed{}, values);
    EXPECT_EQ(to_vector(u), to_vector(alone));
    EXPECT_LE(largest_difference(to_vector(u), values), serial_tolerance<double>());
    if (options.steps == 0) return;
    EXPECT_NEAR(result.largest_change, change, serial_tolerance<double>());
  });
}

struct ReadAt {
  View<const double, 2> from;
  View<double, 2> to;
  Index down;
  Index right;
  POLYKOS_FUNCTION void operator()(Index i, Index j) const { to(i, j) = from(i + down, j + right); }
  POLYKOS_FUNCTION void operator()(Index i) const { to(i, 0) = 0; }
};

TEST(Boxes, AnExchangeMovesOnlyFacesAndAllocatesNothing) {
  for (const Route route : {Route::peer, Route::staged}) {
    if (route == Route::peer && !has_peers()) continue;
    const Group group = devices({.devices = 9, .route = route});
    const Array<double, 2> u(group, "u", {48, 48}, Halo{1, Ends::periodic}, Along{0, 1});
    exchange_halo(u);
    const Counters before = group.counters();
    exchange_halo(u);
    const Counters after = group.counters();
    EXPECT_EQ(after.allocations, before.allocations);
    EXPECT_EQ(route == Route::peer ? after.bytes_between_devices - before.bytes_between_devices
                                   : after.bytes_downloaded - before.bytes_downloaded,
              9 * 4 * 16 * 8);
  }
}

TEST(Boxes, AnIndexBeyondTheHaloIsNamed) {
  SKIP_UNLESS_SIMULATED("they check every index");
  const Group group = devices(4);
  const Array<double, 2> u(group, "u", {16, 16}, Halo{1}, Along{0, 1}.on_grid(2, 2));
  const auto v = zeros_like<double>(u, "v");
  EXPECT_EQ(u.indices_on({1}, 1).begin, 8);
  exchange_halo(u);
  const auto read_at = [&](Index down, Index right) {
    parallel_for("shift", u.range().interior(2),
                 ReadAt{u.read_with_halo(), v.write(), down, right});
    group.fence();
  };
  read_at(0, 1);
  expect_error<UsageError>([&] { read_at(0, 2); }, {"'shift'", "dimension 1 of 'u'", "its box"});
  expect_error<UsageError>([&] { read_at(1, 1); }, {"corner", "with_corners()"});
}

TEST(Boxes, WhatTheyCannotDoIsRefused) {
  const Group group = devices(4);
  const auto make = [&](Along along, Halo halo = {}) {
    return Array<double, 2>(group, "u", {16, 16}, halo, along);
  };
  expect_error<UsageError>([&] { make({1, 0}); }, {"'u'", "rising order"});
  expect_error<UsageError>([&] { make({0, 1, 2}); }, {"cannot be split along dimension 2"});
  expect_error<UsageError>([&] { make(Along{0, 1}.on_grid(2, 3)); }, {"grid 2x3", "devices, 4"});
  expect_error<UsageError>([&] { make(Along{0, 1}.on_grid(2, 1, 2)); }, {"grid 2x1x2"});
  expect_error<UsageError>([&] { make(Along{}.on_grid(2)); }, {"grid 2:"});
  expect_error<UsageError>([&] { make({0, 1}, Halo{1}.periodic_in(2)); }, {"periodic in another"});
  const auto u = make({0, 1});
  const auto run = [&](const auto& range, const Array<double, 2>& to) {
    parallel_for("copy", range, ReadAt{u.read(), to.write(), 0, 0});
  };
  expect_error<UsageError>([&] { run(u.range(), make({})); }, {"'copy'", "boxes", "rows of"});
  expect_error<UsageError>(
      [&] {
        run(u.range(), make(Along{0, 1}.on_grid(1, 4)));
      },
      {"2x2", "1x4", "boxes differ"});
  expect_error<UsageError>(
      [&] {
        run(range(group, 16), make({0, 1}));
      },
      {"all 2 split dimensions"});
  expect_error<UsageError>(
      [&] {
        run(range(group, 16, 17), make({0, 1}));
      },
      {"up to 17 in dimension 1"});
  expect_error<UsageError>([&] { all_gather(u); }, {"'u' is split into boxes", "deep_copy"});
  expect_error<UsageError>([&] { redistribute(u, Split(group, 16)); }, {"'u' is split into boxes"});
}

struct UseCells {
  View<const double, 2> u;
  POLYKOS_FUNCTION void operator()(Index i, double& sum, bool /*is_final*/) const {
    sum += u(i, 0);
  }
  POLYKOS_FUNCTION void operator()(Index i, Index j, double* sums) const { sums[0] += u(i, j); }
  POLYKOS_FUNCTION void operator()(const TeamPolicy::member_type& /*team*/) const {}
};

struct AddToCells {
  ScatterView<double, 2> u;
  POLYKOS_FUNCTION void operator()(Index i, Index j) const { u(i, j) += 1; }
};

TEST(Boxes, CallsThatWorkOnRowsRefuseThem) {
  const Group group = devices(4);
  const Array<double, 2> u(group, "u", {16, 16}, Halo{1}, Along{0, 1});
  const Array<double, 2> rows(group, "rows", {16, 16});
  const Array<Index> indices(group, "indices", 16);
  const Ghosts ghosts(rows.split(), indices);
  const Replicated<double> table(group, "table", 1);
  const std::function<void()> calls[] = {
      [&] { gather(u, rows, indices); },
      [&] { gather(rows, u, indices); },
      [&] { gather(zeros_like<double>(u, "u"), u, indices); },
      [&] { scatter_add(u, rows, indices); },
      [&] { scatter_add(rows, u, indices); },
      [&] { scatter_add("add", u.range(), AddToCells{u.add()}); },
      [&] { scatter_add("add", rows.range(), AddToCells{u.add_anywhere()}); },
      [&] { exchange_ghosts(u, ghosts); },
      [&] { Ghosts(rows.split(), zeros_like<Index>(u, "u")); },
      [&] { u.split(); },
      [&] { parallel_scan("scan", range(group, 16), UseCells{u.read()}, Sum<double>{}); },
      [&] { parallel_reduce("sums", u.range(), UseCells{u.read()}, table); },
      [&] { parallel_for("teams", TeamPolicy(group, 16, 1), UseCells{u.read()}); }};
  for (const auto& call : calls) {
    SCOPED_TRACE(&call - calls);
    expect_error<UsageError>(call, {"'u'", "boxes"});
  }
  EXPECT_EQ(to_vector(u), std::vector(256, 0.0));
}

}  // namespace pk::test
