#include <gmock/gmock.h>

#include <polykos/polykos.hpp>

#include "support/devices.hpp"

namespace pk::test {

/// Weighs each row within reach differently, so that any misplaced row shows.
template <int Rank>
struct Smooth {
  View<const Index, Rank> in;
  View<Index, Rank> out;
  Halo halo;

  template <class... Columns>
  KOKKOS_FUNCTION void operator()(Index i, Columns... columns) const {
    Index sum = 0;
    for (Index row = i - halo.width; row <= i + halo.width; ++row) {
      if (halo.ends == Ends::periodic || (row >= 0 && row < in.extent())) {
        sum += (row - i + 20) * in(row, columns...);
      }
    }
    out(i, columns...) = sum % 1009;
  }
};

std::vector<Index> serial_smooth(const std::vector<Index>& in, Index rows, Halo halo) {
  const Index width = std::ssize(in) / std::max<Index>(rows, 1);
  std::vector<Index> out(in.size());
  for (Index at = 0; at < std::ssize(in); ++at) {
    for (Index offset = -halo.width; offset <= halo.width; ++offset) {
      const Index row = at / width + offset;
      if (halo.ends == Ends::fixed && (row < 0 || row >= rows)) continue;
      out[at] += (offset + 20) * in[(row + 100 * rows) % rows * width + at % width];
    }
    out[at] %= 1009;
  }
  return out;
}

template <int Rank>
void expect_right_stencil(const Group& group, const Shape<Rank>& shape, Halo halo) {
  const Array<Index, Rank> u(group, "u", shape, halo);
  const Array<Index, Rank> v = zeros_like<Index>(u, "v");
  std::vector<Index> expected(u.size());
  for (Index at = 0; at < u.size(); ++at) expected[at] = at * at % 101;
  deep_copy(u, expected);
  const auto smooth = [&](const auto& from, const auto& to) {
    exchange_halo(from);
    parallel_for("smooth", to.range(), Smooth<Rank>{from.read_with_halo(), to.write(), halo});
  };
  repeat(group, 4, [&] {
    smooth(u, v);
    smooth(v, u);
  });
  for (int step = 0; step < 8; ++step) expected = serial_smooth(expected, u.extent(), halo);
  EXPECT_TRUE(to_vector(u) == expected);
}

TEST(Halo, AnyWidthEndsAndRankAlsoWithThinShards) {
  for_all_splits(100, [](const Case& drawn) {
    const Halo halo{1 + drawn.pick(9, 0), drawn.pick(2, 1) == 0 ? Ends::fixed : Ends::periodic};
    expect_right_stencil<1>(drawn.group, drawn.rows, halo);
    expect_right_stencil<2>(drawn.group, {drawn.rows, 5}, halo);
    expect_right_stencil<3>(drawn.group, {drawn.rows, 2, 3}, halo);
  });
}

TEST(Halo, TheInteriorIsAKernelOfItsOwn) {
  const auto launches_with = [](bool overlap) {
    const Group group = devices({.devices = 3, .route = Route::staged, .overlap = overlap});
    expect_right_stencil<2>(group, {600, 400}, Halo{2});
    return group.counters().launches;
  };
  // Four edges in each of the eight sweeps.
  EXPECT_EQ(launches_with(true) - launches_with(false), 4 * 8);
}

void copy_with_halo(const Array<double>& to, const Array<double>& from) {
  const auto in = from.read_with_halo();
  const auto out = to.write();
  parallel_for(
      "copy", to.range(), KOKKOS_LAMBDA(Index i) { out(i) = in(i); });
}

TEST(Halo, AKernelIsWholeWhereNoExchangeCanOverlapIt) {
  const Group group = devices(2);
  const Array<double> constant(group, "constant", {200'000}, Halo{1});
  const Array<double> result(group, "result", {200'000});
  exchange_halo(constant);
  for (const Index expected : {4, 2}) {
    const Index before = group.counters().launches;
    copy_with_halo(result, constant);
    EXPECT_EQ(group.counters().launches - before, expected);
  }
}

Scalar<double> curvature(const Array<double, 2>& field) {
  exchange_halo(field);
  const auto u = field.read_with_halo();
  return parallel_reduce(
      "curvature", field.interior(),
      KOKKOS_LAMBDA(Index i, Index j, double& sum) { sum += u(i - 1, j) * u(i + 1, j) / 3; },
      Sum<double>{});
}

TEST(Halo, AReductionKeepsItsBitsWhenItsEdgesAreCutOff) {
  for_all_splits(1500, [](const Case& drawn) {
    const auto on = [&](const Group& group) {
      const Array<double, 2> field(group, "u", {drawn.rows, 3 + 300 * drawn.pick(2, 0)}, Halo{1});
      deep_copy(field, rough_values(field.size(), drawn.seed));
      return curvature(field).value();
    };
    EXPECT_EQ(on(drawn.group), on(drawn.alone));
  });
}

void expect_right_two_phases(const Group& group, Index count) {
  const Array<Index> states(group, "states", count);
  const Array<Index> weights(group, "weights", count);
  const auto state = states.write();
  const auto any_state = states.read_all();
  const auto weight = weights.read_write();
  repeat(group, 5, [&] {
    parallel_for(
        "one", states.range(), KOKKOS_LAMBDA(Index i) { state(i) = (3 * weight(i) + i) % 1009; });
    all_gather(states);
    parallel_for(
        "two", states.range(), KOKKOS_LAMBDA(Index i) {
          weight(i) = any_state(count - 1 - i) + any_state(i * 31 % count);
        });
  });
  std::vector<Index> expected(count);
  std::vector<Index> all(count);
  for (int step = 0; step < 5; ++step) {
    for (Index i = 0; i < count; ++i) all[i] = (3 * expected[i] + i) % 1009;
    for (Index i = 0; i < count; ++i) expected[i] = all[count - 1 - i] + all[i * 31 % count];
  }
  EXPECT_TRUE(to_vector(weights) == expected);
}

TEST(AllGather, EveryDeviceSeesEveryRow) {
  for_all_splits(5000, [](const Case& drawn) { expect_right_two_phases(drawn.group, drawn.rows); });
}

TEST(AllGather, ItsProducerRunsInChunks) {
  const auto launches_with = [](bool overlap) {
    const Group group = devices({.devices = 2, .route = Route::staged, .overlap = overlap});
    expect_right_two_phases(group, 1 << 20);
    return group.counters().launches;
  };
  EXPECT_GE(launches_with(true) - launches_with(false), 4 * 2 * 3);
}

/// What each device holds in its own copy of the table.
std::vector<double> copies_of(const Replicated<double>& table) {
  table.group().set_balance(std::vector(table.group().size(), 1.0));
  const Array<double, 2> copies(table.group(), "copies", {table.group().size(), table.size()});
  const auto in = table.read();
  const auto out = copies.write();
  parallel_for(
      "show", copies.range(), KOKKOS_LAMBDA(Index device, Index j) { out(device, j) = in(j); });
  return to_vector(copies);
}

TEST(Broadcast, FromRowsOfAnArray) {
  for_all_splits(200, [](const Case& drawn) {
    const Array<double, 2> array(drawn.group, "a", {drawn.rows, 2});
    const std::vector<double> values = rough_values(array.size(), drawn.seed);
    deep_copy(array, values);
    const Index first = drawn.pick(drawn.rows + 1, 0);
    const Replicated<double> table(drawn.group, "table", 2 * (drawn.rows - first));
    broadcast(table, array, first);
    const std::vector<double> copies = copies_of(table);
    for (Index at = 0; at < std::ssize(copies); ++at) {
      ASSERT_EQ(copies[at], values[2 * first + at % table.size()]);
    }
  });
}

TEST(Broadcast, FromOneDevice) {
  const Replicated<double> table(devices({.devices = 3, .route = Route::zero_copy}), "table", 2);
  for_each_device("fill", table.group(), [view = table.write()](const Device& device) {
    Kokkos::deep_copy(device.space(), device.shard(view), 10.0 + device.id().index);
  });
  broadcast(table, DeviceId{1});
  EXPECT_EQ(copies_of(table), std::vector(6, 11.0));
}

}  // namespace pk::test
