#include <algorithm>
#include <cmath>
#include <limits>

#include "particles/particles.hpp"

namespace pk::test {

template <class Key>
std::vector<Index> stable_order(const std::vector<Key>& keys) {
  std::vector<Index> order = counting(std::ssize(keys));
  std::stable_sort(order.begin(), order.end(), [&](Index a, Index b) {
    return !std::isnan(keys[a]) && (std::isnan(keys[b]) || keys[a] < keys[b]);
  });
  return order;
}

/// All equal, of a few values, or of any bits; and sometimes in order, or in reverse.
template <class Key>
std::vector<Key> drawn_keys(const Case& drawn) {
  std::mt19937_64 random(drawn.seed);
  const Index spread = drawn.pick(4, 1);
  std::vector<Key> keys(drawn.rows);
  for (Key& key : keys) {
    const std::uint64_t bits = random();
    std::memcpy(&key, &bits, sizeof(Key));
    if (spread < 2) key = static_cast<Key>(static_cast<int>(bits % (spread == 0 ? 1 : 7)) - 3);
    if (std::isnan(key)) key = std::numeric_limits<Key>::quiet_NaN();
  }
  const Index order = drawn.pick(5, 2);
  if (order < 2) keys = picked(keys, stable_order(keys));
  if (order == 1) std::reverse(keys.begin(), keys.end());
  return keys;
}

template <class Key>
void expect_stable_sorts(const Case& drawn) {
  const std::vector<Key> before = drawn_keys<Key>(drawn);
  const std::vector<Index> order = stable_order(before);
  const auto keys = array_of(drawn.group, "keys", before);
  const auto numbers = array_of(drawn.group, "numbers", counting<int>(drawn.rows));
  const Index carried = drawn.pick(3, 3);
  if (carried == 0) sort_by_key(keys);
  if (carried == 1) sort_by_key(keys, numbers);
  if (carried == 2) {
    const std::vector<double> triples = rough_values(3 * drawn.rows, drawn.seed);
    const Array<double, 2, LayoutLeft> left(drawn.group, "left", {drawn.rows, 3}, Halo{2});
    deep_copy(left, triples);
    const auto bytes = array_of(drawn.group, "bytes", counting<std::uint8_t>(drawn.rows));
    sort_by_key(keys, left, numbers, bytes);
    EXPECT_EQ(to_vector(left), picked(triples, order, 3));
    EXPECT_EQ(to_vector(bytes), picked(counting<std::uint8_t>(drawn.rows), order));
  }
  EXPECT_TRUE(have_same_bits(to_vector(keys), picked(before, order)));
  if (carried > 0) {
    EXPECT_EQ(to_vector(numbers), std::vector<int>(order.begin(), order.end()));
  }
}

TEST(Sort, IsTheSerialStableSortOnAnySplit) {
  for_all_splits(many_particles(), [](const Case& drawn) {
    const std::array sorts{expect_stable_sorts<std::uint32_t>, expect_stable_sorts<int>,
                           expect_stable_sorts<float>,         expect_stable_sorts<std::uint64_t>,
                           expect_stable_sorts<Index>,         expect_stable_sorts<double>};
    const Index first = drawn.pick(3, 0);
    sorts[first](drawn);
    sorts[first + 3](drawn);
  });
}

TEST(Sort, MergesTheRunsOfMoreThanEightDevices) {
  for (const std::uint64_t seed : {1, 2, 3, 4}) {
    const Group group = own_devices(19);
    expect_stable_sorts<std::uint32_t>({group, group, many_particles(), seed});
  }
}

TEST(Sort, PutsNaNsLastAndTakesZerosAsEqual) {
  const double nan = std::numeric_limits<double>::quiet_NaN();
  const double infinity = std::numeric_limits<double>::infinity();
  const Group group = devices(3);
  const auto keys =
      array_of<double>(group, "keys", {nan, 0.0, -nan, -0.0, infinity, -infinity, 0.0, nan});
  const auto rows = array_of(group, "rows", counting(8));
  sort_by_key(keys, rows);
  EXPECT_THAT(to_vector(rows), testing::ElementsAre(5, 1, 3, 6, 4, 0, 2, 7));
  EXPECT_TRUE(have_same_bits(to_vector(keys), {-infinity, 0, 0, 0, infinity, nan, nan, nan}));
}

TEST(Sort, APermutationIsAppliedAgainAlsoInAReplayedStep) {
  for_all_splits(500, [](const Case& drawn) {
    const std::vector<int> before = drawn_keys<int>(drawn);
    const std::vector<Index> order = stable_order(before);
    Permutation permutation;
    sort_by_key(permutation, array_of(drawn.group, "keys", before));
    EXPECT_EQ(permutation.size(), drawn.rows);

    std::vector<double> expected = rough_values(2 * drawn.rows, drawn.seed);
    const Array<double, 2, LayoutLeft> pairs(drawn.group, "pairs", {drawn.rows, 2});
    deep_copy(pairs, expected);
    const auto rows = array_of(drawn.group, "rows", counting(drawn.rows));
    permute(permutation, rows);
    EXPECT_EQ(to_vector(rows), order);
    constexpr int steps = 7;
    repeat(drawn.group, steps, [&] { permute(permutation, pairs); });
    for (int step = 0; step < steps; ++step) expected = picked(expected, order, 2);
    EXPECT_EQ(to_vector(pairs), expected);
  });
}

TEST(SortCosts, OnlyRowsThatChangeDeviceTravel) {
  SKIP_UNLESS_PEERS("it counts the bytes between devices");
  const Group group = own_devices(4, Route::peer);
  std::vector<Index> before = counting(4096);
  std::swap(before[10], before[4000]);
  const auto keys = array_of(group, "keys", counting(4096));
  const Array<double, 2> rows(group, "rows", {4096, 5});
  sort_by_key(keys, rows);
  deep_copy(keys, before);
  const Index moved = group.counters().bytes_between_devices;
  sort_by_key(keys, rows);
  EXPECT_EQ(group.counters().bytes_between_devices - moved, 2 * (8 + 5 * 8));
}

TEST(SortCosts, NeedsAtMostTwoAndAHalfTimesTheDataAlsoWithEqualKeys) {
  const Index rows = backend_name() == "host" ? 1 << 15 : 1 << 25;
  for (const int count : {1, 4}) {
    for (const Index columns : {0, 1, 2, 16}) {
      const Group group = own_devices(count);
      // A group takes some memory to prove its routes, whatever the data.
      sort_by_key(Array<float>(group, "none", 0));
      const Index fixed = group.counters().peak_device_bytes;
      const Array<float> keys(group, "keys", rows);
      const Array<float, 2> values(group, "values", {rows, columns});
      columns == 0 ? sort_by_key(keys) : sort_by_key(keys, values);
      EXPECT_LE(group.counters().peak_device_bytes - fixed, rows * 4 * (1 + columns) * 5 / 2)
          << count << " devices, " << columns << " columns";
    }
  }
}

TEST(Sort, RefusesWhatItCannotOrder) {
  const Group group = devices(2);
  const Array<int> keys(group, "keys", 10);
  const Array<int> longer(group, "longer", 11);
  const Array<int> moved(group, "moved", 10);
  std::vector<double> weights(group.size());
  weights[0] = 1;
  redistribute(moved, weights);
  expect_error<UsageError>([&] { sort_by_key(keys, longer); }, {"'longer' has 11"});
  expect_error<UsageError>([&] { sort_by_key(keys, keys); }, {"'keys' is given twice"});
  expect_error<UsageError>([&] { sort_by_key(keys, moved); }, {"split differently"});
  expect_error<UsageError>([&] { repeat(group, 9, [&] { sort_by_key(keys); }); }, {"sorts 'keys'"});
  Permutation order;
  expect_error<UsageError>([&] { permute(order, keys); }, {"empty"});
  sort_by_key(order, keys);
  expect_error<UsageError>([&] { permute(order, longer); }, {"'longer' needs the 10 rows"});
}

}  // namespace pk::test
