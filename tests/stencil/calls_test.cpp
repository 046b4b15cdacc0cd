// Stopping, loops, fields, memory and refusals.
#include <polykos/repeat/balance.hpp>

#include "stencil/serial.hpp"
#include "support/devices.hpp"
#include "support/expect_error.hpp"

namespace pk::test {

using Near = Window<double, 2>;

struct Weighted {
  POLYKOS_FUNCTION double operator()(Near u, Near weight) const {
    return weight(0, 0) * Average{}(u);
  }
};

struct Reaching {
  int offset;
  POLYKOS_FUNCTION double operator()(Near u) const { return u(0, offset); }
};

struct CapturesArray {
  View<const double, 2> other;
  POLYKOS_FUNCTION double operator()(Near u) const { return other(u.index(0), u.index(1)); }
};

/// The changes halve for 12 steps, and then grow again.
struct Dips {
  POLYKOS_FUNCTION void operator()(Near u, Near /*sum*/, double& next, double& sum) const {
    next = u(0, 0) > 0 ? (u(0, 0) > 0x1p-12 ? u(0, 0) / 2 : -u(0, 0)) : 2 * u(0, 0);
    sum += next;
  }
};

namespace {

std::vector<double> averaged(const SerialGrid<2>& grid, std::vector<double> values, Index steps) {
  for (Index step = 0; step < steps; ++step) grid.step(1, Average{}, values);
  return values;
}

TEST(StencilCalls, StopAtTheFirstStepWithinTheTolerance) {
  for_all_splits(24, [](const Case& drawn) {
    const SerialGrid<2> grid{{drawn.rows, 9}};
    auto values = grid.random_values<double>(drawn.seed);
    const auto u = grid.upload(drawn.group, "u", values);
    const double tolerance = 0.5 / static_cast<double>(1 + drawn.pick(60, 1));
    const Index most = 1 + drawn.pick(40, 2);
    const StencilResult result = stencil_steps<1>(
        "average",
        {.steps = most, .tolerance = tolerance, .depth = static_cast<int>(drawn.pick(9, 3))},
        Average{}, u);
    Index steps = 0;
    double change = HUGE_VAL;
    for (; steps < most && change > tolerance; ++steps) change = grid.step(1, Average{}, values);
    EXPECT_EQ(result.steps, steps);
    EXPECT_EQ(result.largest_change, change);
    EXPECT_EQ(to_vector(u), values);
  });
}

TEST(StencilCalls, StopAtAStepThatIsCalmerThanTheLaterOnes) {
  const SerialGrid<2> grid{{5, 5}};
  const Group group = devices(1);
  for (const int depth : {1, 5, 8}) {
    const auto u = grid.upload(group, "u", std::vector(25, 1.0));
    const StencilResult result =
        stencil_steps<1>("dips", {.steps = 99, .tolerance = 0x1p-12, .depth = depth}, Dips{}, u,
                         zeros_like<double>(u, "sum"));
    EXPECT_EQ(result.steps, 12);
  }
}

TEST(StencilCalls, GoOnWhileASingleCellChanges) {
  const SerialGrid<2> grid{{12, 12}};
  for (const Index at : {3 * 12 + 5, 6 * 12 + 10}) {
    std::vector values(144, 0.0);
    values[at] = 1;
    const auto u = grid.upload(devices(2), "u", values);
    const StencilResult result =
        stencil_steps<1>("dips", {.steps = 99, .tolerance = 0x1p-10, .depth = 4}, Dips{}, u,
                         zeros_like<double>(u, "sum"));
    EXPECT_EQ(result.steps, 10);
    EXPECT_EQ(result.largest_change, 0x1p-10);
  }
}

// From its 16th time, a call on several devices is a graph.
TEST(StencilCalls, KeepTheirValuesWhenCalledOften) {
  const SerialGrid<2> grid{{24, 8}};
  const auto values = grid.random_values<double>(5);
  const auto u = grid.upload(devices({.devices = 3, .route = Route::staged}), "u", values);
  for (int call = 0; call < 60; ++call) stencil_steps<1>("average", 3 + call % 2, Average{}, u);
  stencil_steps<1>("average", {.steps = 60, .tolerance = 0}, Average{}, u);
  EXPECT_EQ(to_vector(u), averaged(grid, values, 270));
}

TEST(StencilCalls, NeverSettleOnNan) {
  const SerialGrid<2> grid{{9, 9}};
  std::vector values(81, 0.0);
  values[40] = std::nan("");
  const StencilResult result = stencil_steps<1>("average", {.steps = 20, .tolerance = 1e9},
                                                Average{}, grid.upload(devices(2), "u", values));
  EXPECT_EQ(result.steps, 20);
  EXPECT_TRUE(std::isnan(result.largest_change));
}

TEST(StencilCalls, ExchangeOnceForSeveralSteps) {
  const SerialGrid<2> grid{{128, 8}};
  const auto values = grid.random_values<double>(1);
  const Group group = devices(2);
  const auto copies_at = [&](int depth) {
    const auto u = grid.upload(group, "u", values, {16});
    const Index before = group.counters().copies;
    const StencilResult result =
        stencil_steps<1>("average", {.steps = 96, .depth = depth}, Average{}, u);
    const Index copies = group.counters().copies - before;
    EXPECT_EQ(to_vector(u), averaged(grid, values, 96));
    return std::pair(result.depth, copies);
  };
  copies_at(2);  // This proves the route.
  const auto [depth, copies] = copies_at(0);
  EXPECT_GT(depth, 3);
  EXPECT_EQ(copies * depth, copies_at(1).second);
}

TEST(StencilCalls, RunInsideALoopAndFollowItsBalance) {
  const SerialGrid<2> grid{{48, 8}, {Ends::periodic, Ends::periodic}};
  const auto values = grid.random_values<double>(2);
  for (const Index width : {1, 3}) {
    const Group group = devices({.devices = 3, .measure_balance = true});
    const auto u = grid.upload(group, "u", values, {width, Ends::periodic});
    repeat(group, 9, [&] { EXPECT_EQ(stencil_steps<1>("average", 3, Average{}, u).depth, width); });
    EXPECT_EQ(to_vector(u), averaged(grid, values, 27));
  }
}

TEST(StencilCalls, MeasureTheBalanceThemselves) {
  const SerialGrid<2> grid{{48, 8}};
  const auto values = grid.random_values<double>(3);
  const Group group = devices({.devices = 3, .measure_balance = true});
  const auto u = grid.upload(group, "u", values);
  stencil_steps<1>("average", {.steps = 31, .tolerance = 0}, Average{}, u);
  EXPECT_THAT(group.balance(), testing::Contains(testing::Ne(group.balance().front())));
  EXPECT_EQ(to_vector(u), averaged(grid, values, 31));
}

KERNEL_TEST(StencilCalls, TakeFieldsAndLambdasBetweenOtherKernels) {
  const SerialGrid<2> grid{{40, 12}};
  const UseGroup use(devices(3));
  const Field<double**> u("u", 40, 12, AutoHalo{1});
  const Field<double**> ones("ones", 40, 12, Halo{1});
  const Field<double**> below("below", 40, 12);
  const auto values = grid.random_values<double>(4);
  deep_copy(u.array(), values);
  deep_copy(ones, 1.0);
  exchange_halo(ones);
  const Field<const double**> weight = ones;
  stencil_steps<1>(
      "average", 7, KOKKOS_LAMBDA(Near near, Near w) { return Weighted{}(near, w); }, u, weight);
  const Field<const double**> in = u;
  pk::parallel_for(
      "shift", Kokkos::MDRangePolicy<Kokkos::Rank<2>>({0, 0}, {39, 12}),
      KOKKOS_LAMBDA(int i, int j) { below(i, j) = in(i + 1, j) * weight(i + 1, j); });
  std::vector<double> expected = averaged(grid, values, 7);
  expected.erase(expected.begin(), expected.begin() + 12);
  expected.resize(values.size());
  EXPECT_EQ(to_vector(below.array()), expected);
}

TEST(StencilCalls, HoldOneMoreCopyAndTheDeeperHalos) {
  constexpr Index n = 512;
  const Group group = devices({.devices = 2, .route = Route::peer});
  const Array<double, 2> u(group, "u", {n, n});
  const Array<double, 2> weight(group, "weight", {n, n});
  const int depth = stencil_steps<1>("weighted", 0, Weighted{}, u, read_only(weight)).depth;
  const Counters prepared = group.counters();
  EXPECT_LE(prepared.peak_device_bytes, 3 * 8 * (n + 2 * 2 * (depth + 1)) * n + (64 << 10));
  stencil_steps<1>("weighted", 2, Weighted{}, u, read_only(weight));
  EXPECT_LE(group.counters().peak_device_bytes, prepared.peak_device_bytes + (64 << 10));
}

TEST(StencilCalls, ReportAReadBeyondTheRadius) {
  SKIP_UNLESS_SIMULATED("they check every offset");
  const Group group = devices(2);
  const Array<double, 2> u(group, "u", {20, 20}, Halo{3});
  expect_error<UsageError>(
      [&] {
        stencil_steps<2>("reach", 4, Reaching{-3}, u);
        group.fence();
      },
      {"'reach'", "'u'", "offset -3 in dimension 1", "radius of 2"});
}

TEST(StencilCalls, RefuseWhatTheyCannotHonour) {
  const Group group = devices(2);
  const Array<double, 2> u(group, "u", {20, 20});
  const auto expect_refusal = [&](const StencilOptions& options, const Array<double, 2>& weight,
                                  const std::string& phrase) {
    expect_error<UsageError>(
        [&] { stencil_steps<1>("k", options, Weighted{}, u, read_only(weight)); }, {phrase});
  };
  const Array<double, 2> w(group, "w", {20, 20});
  expect_refusal({.steps = -1}, w, "cannot take -1 steps");
  expect_refusal({.depth = -1}, w, "cannot fuse -1 steps");
  expect_refusal({.tolerance = std::nan("")}, w, "tolerance of 0 or more");
  expect_refusal({.ends = {Ends::fixed}}, w, "ends for 1 dimensions");
  expect_refusal({}, u, "only once");
  expect_refusal({}, {}, "is empty");
  expect_refusal({}, {group, "w", {20, 21}}, "'w' is 20 x 21");
  expect_refusal({}, {group, "w", {20, 20}, Along{1}}, "split differently");
  expect_refusal({}, {devices(1), "w", {20, 20}}, "group");
  expect_error<UsageError>([&] { stencil_steps<1>("k", 1, CapturesArray{w.read()}, u); },
                           {"pk::read_only(w)"});
  const auto in_loop = [&](const StencilOptions& options) {
    return
        [&, options] { repeat(group, 2, [&] { stencil_steps<1>("k", options, Average{}, u); }); };
  };
  expect_error<UsageError>(in_loop({.steps = 1}), {"gives 'u' a halo", "before"});
  expect_error<UsageError>(in_loop({.steps = 1, .tolerance = 0}), {"waits for the changes"});
}

}  // namespace
}  // namespace pk::test
