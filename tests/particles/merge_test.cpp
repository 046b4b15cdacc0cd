#include <algorithm>
#include <numeric>
#include <random>

#include <polykos/exchange/deep_copy.hpp>
#include <polykos/particles/sort.hpp>

#include "support/devices.hpp"

namespace pk::test {

template <class Key>
void expect_merged_tiles(int count, std::uint64_t distinct_keys) {
  const Index rows = Index{4001} * count;
  std::mt19937_64 random(count);
  std::vector<Key> before(rows);
  for (Key& key : before) key = static_cast<Key>(random() % distinct_keys);
  std::vector<int> order(rows);
  std::iota(order.begin(), order.end(), 0);
  const Group group = devices({.devices = count, .ranks = Ranks{}});
  const Array<Key> keys(group, "keys", rows);
  const Array<int> numbers(group, "numbers", rows);
  deep_copy(keys, before);
  deep_copy(numbers, order);
  sort_by_key(keys, numbers);
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return before[a] < before[b]; });
  EXPECT_EQ(to_vector(numbers), order);
}

LANES_TEST(Sort, MergesSeveralTilesOnEachDevice) {
  expect_merged_tiles<std::uint32_t>(8, 1U << 31);
  expect_merged_tiles<std::uint64_t>(3, 50);
}

}  // namespace pk::test
