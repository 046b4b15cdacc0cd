#include <gmock/gmock.h>

#include <numeric>

#include <polykos/io/array_io.hpp>

#include "support/devices.hpp"
#include "support/expect_error.hpp"
#include "support/files.hpp"

namespace pk::test {
namespace {

TEST(ArrayIo, RoundTripsOnAnySplitAndKeepsOtherDatasets) {
  const TemporaryFolder folder;
  const std::string file = folder / "data.h5";
  const Array<int> kept(devices(1), "kept", 3);
  deep_copy(kept, std::vector{4, 5, 6});
  io::write(file, kept);
  for_all_splits(500, [&](const Case& drawn) {
    const Array<double, 3> array(drawn.group, "a", {drawn.rows, 3, drawn.pick(4, 0)});
    const std::vector<double> values = rough_values(array.size(), drawn.seed);
    deep_copy(array, values);
    io::write(file + ":/deep/a", array);
    EXPECT_EQ(io::Reader(file + ":/deep/a").read_all<double>(), values);
    const auto again = io::read<double, 3>(drawn.group, file + ":/deep/a", Halo{2});
    EXPECT_EQ(again.shape().extents, array.shape().extents);
    EXPECT_EQ(to_vector(again), values);
  });
  EXPECT_THAT(io::Reader(file + ":/kept").read_all<int>(), testing::ElementsAre(4, 5, 6));
  expect_error<InputError>([&] { io::read<int, 2>(kept.group(), file + ":/kept"); }, {"rank"});
}

TEST(ArrayIo, WritesATable) {
  const TemporaryFolder folder;
  const std::string file = folder / "data.h5";
  io::write(file, Replicated<int>(devices(2), "table", std::vector{4, 5, 6}));
  EXPECT_THAT(io::Reader(file + ":/table").read_all<int>(), testing::ElementsAre(4, 5, 6));
}

TEST(ArrayIo, CrossesSlabs) {
  const TemporaryFolder folder;
  const Array<double, 2> array(devices(3), "a", {2100, 1001});
  const std::vector<double> values = rough_values(array.size(), 1);
  deep_copy(array, values);
  io::write((folder / "a.h5").string(), array);
  EXPECT_TRUE(to_vector(io::read<double, 2>(devices(2), (folder / "a.h5").string())) == values);
}

TEST(ArrayIo, ReadsThroughAFewPinnedBuffersAndReportsTheFirstLoss) {
  const TemporaryFolder folder;
  const std::string file = folder / "a.h5";
  std::vector<int> values(5'000'000);
  std::iota(values.begin(), values.end(), 0);
  io::Writer writer(file, io::Writer::Mode::replace);
  writer.create<int>("x", std::array<Index, 2>{1, std::ssize(values)});
  writer.write_rows<int>("x", 0, values);
  writer.commit();

  const Group group = devices({.devices = 3, .balance = {1, 0, 2}});
  const Array<Index> series = io::read<Index>(group, file);
  EXPECT_LT(group.counters().pinned_bytes, series.size() * Index{sizeof(Index)});
  EXPECT_TRUE(std::ranges::equal(to_vector(series), values));
  expect_error<InputError>([&] { io::read<std::int16_t>(group, file); }, {"at element 32768"});
}

}  // namespace
}  // namespace pk::test
