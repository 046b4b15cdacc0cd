#include "checkpoint/ranks.hpp"

#include <hdf5.h>

#include <polykos/array/row_map.hpp>
#include <polykos/io/array_io.hpp>
#include <polykos/io/detail/source.hpp>

namespace pk::test {
namespace {

constexpr hsize_t rows = 1536;
constexpr hsize_t columns = 512;

void write_chunks(const std::string& path, const std::vector<double>& values,
                  std::array<hsize_t, 2> chunk, bool is_compressed) {
  const std::array<hsize_t, 2> shape{rows, columns};
  const hid_t file = H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
  const hid_t space = H5Screate_simple(2, shape.data(), nullptr);
  const hid_t options = H5Pcreate(H5P_DATASET_CREATE);
  if (chunk[0] > 0) H5Pset_chunk(options, 2, chunk.data());
  if (is_compressed) H5Pset_deflate(options, 1);
  const hid_t dataset =
      H5Dcreate2(file, "x", H5T_NATIVE_DOUBLE, space, H5P_DEFAULT, options, H5P_DEFAULT);
  EXPECT_GE(H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()), 0);
  H5Dclose(dataset);
  H5Pclose(options);
  H5Sclose(space);
  H5Fclose(file);
}

TEST_F(AcrossRanks, ReadTakesOnlyTheChunksOfTheRanksOwnRows) {
  const std::vector<double> values = rough_values(rows * columns, 1);
  // Contiguous, chunked, compressed, and compressed in bands that are read ahead.
  for (const auto& [chunk_rows, is_compressed] :
       {std::pair<hsize_t, bool>{0, false}, {50, false}, {50, true}, {300, true}}) {
    const std::string path = shared(std::to_string(chunk_rows + is_compressed) + ".h5");
    if (is_first) write_chunks(path, values, {chunk_rows, 100}, is_compressed);
    ranks.barrier();
    const std::optional<Index> before = bytes_read();
    const auto x = io::read<double, 2>(group, path);
    const Index read = bytes_read().value_or(0) - before.value_or(0);
    EXPECT_TRUE(to_vector(x) == values);
    if (!before || !group.is_simulated()) continue;
    // Both ends may lie inside a chunk, and the last chunk of a band is padded.
    const hsize_t most_rows = rows / ranks.size() + chunk_rows + 10;
    EXPECT_LT(read, 1.2 * static_cast<double>(most_rows * columns * 8)) << path;
  }
}

/// Notes which elements are read.
class Watched final : public io::detail::Source {
 public:
  explicit Watched(std::vector<detail::Interval>& reads)
      : Source({{}, "watched", {1000}}), reads_(reads) {}
  void read(detail::Interval elements, std::byte* /*out*/) const override {
    reads_.push_back(elements);
  }

 private:
  std::vector<detail::Interval>& reads_;
};

// With chunks as tall as the dataset, one band is the whole array.
TEST(ReadAhead, StaysInsideTheRowsThatAreExpected) {
  std::vector<detail::Interval> reads;
  const auto source = io::detail::with_read_ahead(std::make_unique<Watched>(reads), 1000);
  std::array<std::byte, 80> out{};
  source->expect({300, 500});
  for (const Index first : {300, 310, 490, 500}) source->read({first, first + 10}, out.data());
  EXPECT_EQ(reads, (std::vector<detail::Interval>{{300, 500}, {0, 1000}}));
}

TEST_F(AcrossRanks, ReadGivesEachRankItsRowsOfATable) {
  const std::string path = shared("table.csv");
  std::vector<double> values(3000);
  std::string text = "t,y\n";
  for (int row = 0; row < 3000; ++row) {
    values[row] = 3 * row;
    text += std::to_string(row) + ',' + std::to_string(3 * row) + '\n';
  }
  if (is_first) std::ofstream(path) << text;
  ranks.barrier();
  EXPECT_EQ(to_vector(io::read<double>(group, path + ":y")), values);
}

TEST_F(AcrossRanks, WriteJoinsTheRowsOfPlainAndRaggedArrays) {
  const std::string path = shared("out.h5");
  std::vector<Index> offsets{0};
  for (Index row = 0; row < 3000; ++row) offsets.push_back(offsets.back() + row % 7 * (row / 500));
  const RowMap map(group, "map", offsets);
  for (const Array<double>& x : {Array<double>(map.entries(), "ragged"),
                                 {group, "plain", 5000},
                                 {group, "one", 1},
                                 {group, "none", 0}}) {
    const std::vector<double> values = rough_values(x.size(), 2);
    deep_copy(x, values);
    io::write(path, x);
    EXPECT_EQ(io::Reader(path + ":/" + x.name()).read_all<double>(), values);
    ranks.barrier();
  }
}

}  // namespace
}  // namespace pk::test
