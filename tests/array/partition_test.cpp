#include <gtest/gtest.h>

#include <numeric>
#include <random>

#include <polykos/array/detail/partition.hpp>
#include <polykos/array/detail/tiling.hpp>

namespace pk::detail {
namespace {

Index any_size(std::mt19937_64& random, int most_bits) {
  return static_cast<Index>(random() >> (64 - 1 - random() % most_bits));
}

TEST(Partition, CoversTheRowsInWholeTilesAndInProportion) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    const Index rows = any_size(random, 45);
    std::vector<double> weights(1 + random() % 9);
    for (double& weight : weights) weight = static_cast<double>(random() % 7) / 3;
    weights[random() % weights.size()] += 0.1;
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    const Partition partition(rows, weights);
    Index next = 0;
    for (DeviceId device; device.index < partition.devices(); ++device.index) {
      const Interval own = partition.rows_of(device);
      ASSERT_EQ(own.begin, next);
      ASSERT_TRUE(own.end == rows || own.end % tile_size(rows) == 0);
      ASSERT_NEAR(static_cast<double>(own.size()),
                  static_cast<double>(rows) * weights[device.index] / total,
                  2.0 * static_cast<double>(tile_size(rows)));
      ASSERT_TRUE(own.empty() || partition.owner_of(own.end - 1) == device);
      next = own.end;
    }
    ASSERT_EQ(next, rows);
  }
}

TEST(Partition, ASmallArrayFillsEveryDevice) {
  const Partition partition(8, std::vector(8, 1.0));
  for (DeviceId device; device.index < 8; ++device.index) {
    EXPECT_EQ(partition.rows_of(device).size(), 1);
  }
}

TEST(Tiling, TilesAreFewAndCoverEveryItemOnce) {
  std::mt19937_64 random(2);
  for (int trial = 0; trial < 300; ++trial) {
    const Tiling tiling = Tiling::of({any_size(random, 26)}, any_size(random, 24));
    ASSERT_LT(tiling.count(), 1 << 18);
    ASSERT_EQ(tile_size(tiling.rows) % tiling.rows_per_block, 0);
    Index next = 0;
    for (Index tile = 0; tile < tiling.count(); ++tile) {
      const Interval items = tiling.items_of(tile);
      ASSERT_TRUE(items.begin == next && !items.empty());
      next = items.end;
    }
    ASSERT_EQ(next, tiling.rows * tiling.row_size);
  }
}

}  // namespace
}  // namespace pk::detail
