#include <gmock/gmock.h>

#include <polykos/exchange/deep_copy.hpp>
#include <polykos/exchange/exchange.hpp>
#include <polykos/exchange/gather.hpp>
#include <polykos/repeat/balance.hpp>

#include "support/devices.hpp"
#include "support/expect_error.hpp"

namespace pk::test {
namespace {

using testing::ElementsAre;

std::vector<double> other_weights(const Case& drawn) {
  std::vector<double> weights(drawn.group.size());
  for (int device = 0; device < drawn.group.size(); ++device) {
    weights[device] = static_cast<double>(drawn.pick(4, 10 + device));
  }
  weights.back() += 1;
  return weights;
}

TEST(DeepCopy, ArraysStartAtZeroAndRoundTrip) {
  for_all_splits(300000, [](const Case& drawn) {
    const Array<double, 2> array(drawn.group, "a", {drawn.rows, drawn.pick(4, 0)}, Halo{1});
    EXPECT_EQ(to_vector(array), std::vector<double>(array.size()));
    std::vector<double> values = rough_values(array.size(), drawn.seed);
    const std::vector<double> original = values;
    deep_copy(array, values);
    values.assign(values.size(), -1);
    EXPECT_EQ(to_vector(clone(array, "b")), original);
  });
}

TEST(DeepCopy, ManyMoreChunksThanTheRingHolds) {
  const std::vector<double> values = rough_values(3'000'001, 1);
  const Group group = devices({.devices = 2, .balance = {1, 0}, .route = Route::staged});
  const Array<double> from(group, "from", values.size());
  group.set_balance({0, 1});
  const Array<double> to(group, "to", values.size());
  deep_copy(from, values);
  deep_copy(to, from);
  EXPECT_TRUE(to_vector(to) == values);
}

TEST(DeepCopy, FlagsComeBackAsAVectorOfBool) {
  const bool flags[] = {true, false, false, true, true};
  const std::vector<bool> expected(std::begin(flags), std::end(flags));
  const Array<bool> array(devices(2), "flags", 5);
  const Replicated<bool> table(array.group(), "table", 5);
  deep_copy(array, flags);
  deep_copy(table, flags);
  EXPECT_EQ(to_vector(array), expected);
  EXPECT_EQ(to_vector(table), expected);
}

TEST(DeepCopy, RefusesWrongSizes) {
  const Group group = devices(2);
  const Array<int, 2> array(group, "grid", {4, 3});
  std::vector<int> host(5);
  expect_error<UsageError>([&] { deep_copy(array, host); }, {"'grid' has 12", "host has 5"});
  expect_error<UsageError>([&] { download_rows(host, array, 0); }, {"not whole rows"});
  expect_error<UsageError>(
      [&] {
        deep_copy(array, Array<int, 2>(group, "other", {3, 4}));
      },
      {"'grid'", "'other'"});
  expect_error<UsageError>(
      [&] {
        deep_copy(array, Array<int, 2>(devices(2), "far", {4, 3}));
      },
      {"different groups"});
}

TEST(Array, RefusesWhatCannotExist) {
  const Group group = devices(2);
  expect_error<UsageError>([&] { Array<int>(group, "a", -1).size(); }, {"'a'", "-1"});
  expect_error<MemoryError>([&] { Array<double>(group, "huge", Index{1} << 45).size(); },
                            {"'huge'", "TiB", "free"});
  expect_error<MemoryError>(
      [&] {
        Array<int, 2>(group, "a", {Index{1} << 40, Index{1} << 40}).size();
      },
      {"2^52"});
  expect_error<UsageError>([] { Array<int>().size(); }, {"empty"});
  EXPECT_EQ(to_vector(Array<int>(group, "fits", 2)), std::vector<int>(2));
}

TEST(Array, AnswersForAnyDimensionOrNamesIt) {
  const Array<int, 2> array(devices(2), "a", {4, 3});
  EXPECT_EQ(array.extent(1), 3);
  EXPECT_EQ(array.extent(7), 1);
  expect_error<UsageError>([&] { array.extent(-1); }, {"an array of rank 2 has no dimension -1"});
  EXPECT_EQ(array.range().end(1), 3);
  expect_error<UsageError>([&] { array.range().begin(2); }, {"has no dimension 2"});
  expect_error<UsageError>([&] { array.range().end(3); }, {"has no dimension 3"});
}

TEST(Redistribute, KeepsTheValues) {
  for_all_splits(5000, [](const Case& drawn) {
    const Array<double, 3> array(drawn.group, "a", {drawn.rows, 2, 3}, Halo{drawn.pick(3, 0)});
    const std::vector<double> values = rough_values(array.size(), drawn.seed);
    deep_copy(array, values);
    const std::vector<double> weights = other_weights(drawn);
    redistribute(array, weights);
    EXPECT_EQ(array.rows_on({0}).end, detail::Partition(drawn.rows, weights).rows_of({0}).end);
    EXPECT_EQ(to_vector(array), values);
  });
}

TEST(Gather, FetchesRowsFromAnyDevice) {
  for_all_splits(3000, [](const Case& drawn) {
    const Index width = 1 + drawn.pick(8, 0);
    const Array<std::uint8_t, 2> from(drawn.group, "from", {1 + drawn.pick(500, 1), width});
    const Array<std::uint8_t, 2> to(drawn.group, "to", {drawn.rows, width});
    const Array<Index> indices(drawn.group, "indices", drawn.rows);
    std::vector<std::uint8_t> values(from.size());
    for (Index at = 0; at < from.size(); ++at) values[at] = static_cast<std::uint8_t>(at * 7 % 251);
    std::vector<Index> wanted;
    std::vector<std::uint8_t> expected;
    for (Index row = 0; row < drawn.rows; ++row) {
      wanted.push_back((row * row + 3) % from.extent());
      std::copy_n(values.begin() + wanted.back() * width, width, std::back_inserter(expected));
    }
    deep_copy(from, values);
    deep_copy(indices, wanted);
    gather(to, from, indices);
    EXPECT_EQ(to_vector(to), expected);
  });
}

TEST(Gather, NamesAnIndexOutOfRange) {
  const Group group = devices(2);
  const Array<double> from(group, "from", 10);
  const Array<double> to(group, "to", 3);
  const Array<Index> indices(group, "picks", 3);
  deep_copy(indices, std::vector<Index>{1, 10, 2});
  gather(to, from, indices);
  expect_error<UsageError>([&] { group.fence(); }, {"'picks'", "index 10", "10 rows"});
}

TEST(AllGather, TheStagedRouteDownloadsEachShardOnce) {
  const Group group = devices({.devices = 4, .route = Route::staged});
  const Array<double> array(group, "a", 4096);
  all_gather(array);
  EXPECT_EQ(group.counters().bytes_downloaded, 4096 * 8);
  EXPECT_EQ(group.counters().bytes_uploaded, 3 * 4096 * 8);
}

TEST(Routes, ABadLinkFallsBackWithOneWarning) {
  SKIP_UNLESS_SIMULATED("real links cannot be broken");
  for (const SimulatedLinks links : {SimulatedLinks::absent, SimulatedLinks::faulty}) {
    std::vector<std::string> warnings;
    const Group group =
        devices({.devices = 3, .simulated_links = links, .warn = [&](const std::string& text) {
                   warnings.push_back(text);
                 }});
    const std::vector<double> values = rough_values(999, 1);
    const Array<double> array(group, "a", values.size());
    deep_copy(array, values);
    redistribute(array, {0, 1, 9});
    EXPECT_EQ(to_vector(array), values);
    EXPECT_EQ(group.route({0}, {2}), Route::staged);
    EXPECT_THAT(warnings, ElementsAre(testing::HasSubstr("pinned host memory")));
  }
}

TEST(Balance, SharesFollowSpeed) {
  const auto shares = [](const std::vector<double>& old, const std::vector<double>& seconds) {
    return detail::shares_for_equal_time(old, seconds);
  };
  EXPECT_THAT(shares({2, 2}, {3, 1}), ElementsAre(testing::DoubleEq(1), testing::DoubleEq(3)));
  EXPECT_THAT(shares({1, 3}, {2, 2}), ElementsAre(1, 3));
  EXPECT_THAT(shares({1, 1, 1}, {1, 0, 1}), ElementsAre(1, 1, 1));
}

}  // namespace
}  // namespace pk::test
