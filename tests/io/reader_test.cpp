#include <gmock/gmock.h>
#include <hdf5.h>

#include <cmath>
#include <fstream>
#include <future>
#include <limits>
#include <numeric>
#include <polykos/io/detail/source.hpp>
#include <polykos/io/reader.hpp>
#include <polykos/io/version.hpp>
#include <polykos/io/writer.hpp>
#include <polykos/support/error.hpp>

#include "support/expect_error.hpp"
#include "support/files.hpp"

namespace pk::io {
namespace {

namespace fs = std::filesystem;
using test::expect_error;
using testing::ElementsAre;

static_assert(element_type_of<const long long> == ElementType::int64);
static_assert(name_of(element_type_of<std::uint16_t>) == "uint16");
static_assert(size_of(element_type_of<float>) == 4);

void expect_refusal(const std::string& location, std::initializer_list<std::string> phrases) {
  expect_error<InputError>([&] { Reader(location).read_all<double>(); }, phrases);
}

class ReaderTest : public testing::Test {
 protected:
  template <class T>
  void store(const std::string& dataset, const std::vector<T>& values,
             const std::vector<Index>& shape) {
    Writer writer(file, Writer::Mode::update);
    writer.create<T>(dataset, shape);
    writer.write_rows<T>(dataset, 0, values);
    writer.commit();
  }

  template <class To, class From>
  To convert(From value) {
    store<From>("x", {value}, {1});
    return Reader(file).read_all<To>().at(0);
  }

  // A chunked dataset takes no room until it is written.
  void declare_only(std::vector<hsize_t> shape) {
    const std::vector<hsize_t> chunk(shape.size(), 1);
    const auto rank = static_cast<int>(shape.size());
    const hid_t output = H5Fcreate(file.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    const hid_t space = H5Screate_simple(rank, shape.data(), nullptr);
    const hid_t options = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_chunk(options, rank, chunk.data());
    H5Dclose(H5Dcreate2(output, "x", H5T_NATIVE_DOUBLE, space, H5P_DEFAULT, options, H5P_DEFAULT));
    H5Pclose(options);
    H5Sclose(space);
    H5Fclose(output);
  }

  test::TemporaryFolder folder;
  std::string file = folder / "in put.h5";
};

TEST(Location, SplitsNamesOfFilesThatDoNotExist) {
  const std::vector<std::array<std::string, 3>> cases{
      {"a.h5", "a.h5", ""},
      {"a.h5:", "a.h5", ""},
      {"a.h5:/g/x", "a.h5", "/g/x"},
      {"a.h5:g//x/", "a.h5", "/g/x"},
      {"run 12:30.h5", "run 12:30.h5", ""},
      {"c:/v1.2:3/a.h5:x:y", "c:/v1.2:3/a.h5", "/x:y"},
      {"plain:/x", "plain", "/x"},
      {"a.dat:x", "a.dat", "/x"}};
  for (const auto& [text, file, dataset] : cases) {
    EXPECT_EQ(parse_location(text).file, file) << text;
    EXPECT_EQ(parse_location(text).dataset, dataset) << text;
  }
  EXPECT_THROW(parse_location(""), UsageError);
  EXPECT_THROW(parse_location(":/x"), UsageError);
}

TEST_F(ReaderTest, ReadsARunOfElementsThatCutsRows) {
  store<std::int16_t>("x", {1, 2, 3, 4, 5, 6}, {2, 3});
  const Reader reader(file);
  std::vector<double> run(3);
  reader.read_flat<double>(1, run);
  EXPECT_THAT(run, ElementsAre(2, 3, 4));
  reader.read_flat<double>(3, run);
  EXPECT_THAT(run, ElementsAre(4, 5, 6));
  reader.read_flat<double>(6, {});
  for (const Index first : {Index{-1}, Index{4}, std::numeric_limits<Index>::max()}) {
    expect_error<UsageError>([&] { reader.read_flat<double>(first, run); }, {"which has 6"});
  }
}

TEST_F(ReaderTest, AnExistingFileDecidesWhereALocationSplits) {
  file = folder / "a.h5:copy";
  store<int>("x", {1}, {1});
  EXPECT_EQ(parse_location(file).file, file);
  EXPECT_EQ(Reader(file + ":x").name(), file + ":/x");
  std::ofstream(folder / "a.h5") << "a shorter name that exists too";
  EXPECT_EQ(Reader(file + ":x").name(), file + ":/x");
}

TEST_F(ReaderTest, TakesARowOrAColumnAsASeries) {
  for (const std::vector<Index>& shape : {std::vector<Index>{4, 1}, {1, 4}, {4}}) {
    store<int>("x", {1, 2, 3, 4}, shape);
    const Reader reader(file);
    reader.require_rank(1);
    EXPECT_EQ(reader.shape(), shape);
    std::vector<int> part(2);
    reader.read_rows<int>(1, part);
    EXPECT_THAT(part, ElementsAre(2, 3));
    reader.read_block<int>({0, 1, 2, 2}, part);
    EXPECT_THAT(part, ElementsAre(3, 4));
    EXPECT_THROW(reader.read_block<int>({0, 1, 3, 2}, part), UsageError);
  }
}

TEST_F(ReaderTest, ReadsAnyRunOfElements) {
  std::vector<int> values(2 * 3 * 4);
  std::iota(values.begin(), values.end(), 0);
  store("x", values, {2, 3, 4});
  const Reader reader(file);
  for (Index begin = 0; begin < reader.size(); ++begin) {
    for (Index end = begin + 1; end <= reader.size(); ++end) {
      std::vector<int> run(end - begin);
      detail::source_of(reader).read({begin, end}, reinterpret_cast<std::byte*>(run.data()));
      ASSERT_EQ(run, std::vector(values.begin() + begin, values.begin() + end));
    }
  }
}

TEST_F(ReaderTest, FindsTheOnlyDatasetAndReadsWholeRows) {
  store<std::int16_t>("g/x", {1, 2, 3, 4, 5, 6}, {3, 2});
  const Reader reader(file);
  EXPECT_EQ(reader.location().dataset, "/g/x");
  EXPECT_THAT(reader.shape(), ElementsAre(3, 2));
  EXPECT_EQ(reader.element_type(), ElementType::int16);

  std::vector<double> rows(4);
  reader.read_rows<double>(1, rows);
  EXPECT_THAT(rows, ElementsAre(3, 4, 5, 6));
  EXPECT_THROW(reader.read_rows<double>(2, rows), UsageError);
  EXPECT_THROW(reader.read_rows<double>(-1, rows), UsageError);
  EXPECT_THROW(reader.read_rows(0, std::span(rows).first(3)), UsageError);
  reader.require_rank(2);
  expect_error<InputError>([&] { reader.require_rank(1); }, {"rank 2", "(3, 2)", "rank 1"});
}

TEST_F(ReaderTest, NamesTheFaultOfAFile) {
  expect_refusal(file + ":/x", {file + " does not exist"});
  expect_refusal(folder.path(), {"is a folder"});
  std::ofstream(file) << "year,volume\n";
  expect_refusal(file, {"is not an HDF5 file"});
  Writer(file, Writer::Mode::replace).commit();
  expect_refusal(file, {"holds no numeric dataset"});
  store("x", std::vector<double>(1000), {1000});
  fs::resize_file(file, fs::file_size(file) / 2);
  expect_refusal(file, {"is truncated"});
}

TEST_F(ReaderTest, ListsTheDatasetsThatExist) {
  store<int>("a\nb", {1, 2}, {2});
  for (int i = 0; i < 10; ++i) store<int>("g/" + std::to_string(i), {i}, {1, 1});
  expect_refusal(file, {"11 numeric datasets", "/a\\x0ab (2), /g/0 (1, 1)", "and 3 more"});
  expect_refusal(file + ":/no/such", {":/no/such does not exist", "/g/0"});
  expect_refusal(file + ":/g/0/below", {"does not exist"});
  expect_refusal(file + ":/g", {"is a group; name one of /g/0"});
}

TEST_F(ReaderTest, ConvertsWhatFitsExactly) {
  constexpr auto lowest = std::numeric_limits<std::int64_t>::min();
  EXPECT_EQ(convert<std::uint8_t>(255), 255);
  EXPECT_EQ(convert<int>(std::int8_t{-3}), -3);
  EXPECT_EQ(convert<std::int64_t>(-0x1p63), lowest);
  EXPECT_EQ(convert<double>(lowest), -0x1p63);
  EXPECT_EQ(convert<float>(0.5), 0.5F);
  EXPECT_TRUE(std::isnan(convert<float>(std::nan(""))));
}

TEST_F(ReaderTest, RefusesAConversionThatChangesAValue) {
  expect_error<InputError>([&] { convert<std::uint8_t>(256); }, {"holds 256", "uint8", "int32"});
  EXPECT_THROW(convert<unsigned>(-1), InputError);
  EXPECT_THROW(convert<int>(1.5), InputError);
  EXPECT_THROW(convert<int>(std::nan("")), InputError);
  EXPECT_THROW(convert<std::int64_t>(0x1p63), InputError);
  EXPECT_THROW(convert<double>((std::int64_t{1} << 53) + 1), InputError);
  EXPECT_THROW(convert<double>(std::numeric_limits<std::uint64_t>::max()), InputError);
  EXPECT_THROW(convert<float>(1e300), InputError);
  EXPECT_THROW(convert<float>(0.1), InputError);
}

TEST_F(ReaderTest, ConvertsADatasetLargerThanItsBuffer) {
  std::vector<std::int64_t> values(2'200'000);
  std::iota(values.begin(), values.end(), 0);
  store("x", values, {1'100'000, 2});
  const std::vector<int> narrow = Reader(file).read_all<int>();
  EXPECT_TRUE(std::equal(narrow.begin(), narrow.end(), values.begin(), values.end()));

  values.back() = -1;
  store("x", values, {1'100'000, 2});
  expect_error<InputError>([&] { Reader(file).read_all<unsigned>(); }, {"-1 at element 2199999"});
}

TEST_F(ReaderTest, DoesNotAllocateWhatATinyFileDeclares) {
  declare_only({hsize_t{1} << 29});
  expect_refusal(file, {"4.0 GiB", "the file has only"});
  declare_only({hsize_t{1} << 31, hsize_t{1} << 31});
  expect_refusal(file, {"no machine can hold"});
}

TEST_F(ReaderTest, LeavesTheProgramsErrorHandlerInPlaceAndUncalled) {
  H5E_auto2_t usual_handler = nullptr;
  void* usual_data = nullptr;
  H5Eget_auto2(H5E_DEFAULT, &usual_handler, &usual_data);
  int calls = 0;
  H5Eset_auto2(
      H5E_DEFAULT, [](hid_t, void* count) { return ++*static_cast<int*>(count); }, &calls);

  store<int>("x", {1}, {1});
  EXPECT_THROW(Reader(file + ":/y"), InputError);
  EXPECT_EQ(calls, 0);
  EXPECT_EQ(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_ALL), 0);
  H5Fclose(H5I_INVALID_HID);
  EXPECT_EQ(calls, 1);
  H5Eset_auto2(H5E_DEFAULT, usual_handler, usual_data);
}

TEST_F(ReaderTest, ThreadsMayReadAtOnce) {
  store<int>("x", {1, 2, 3}, {3});
  const auto read_often = [&] {
    for (int i = 0; i < 50; ++i) EXPECT_THAT(Reader(file).read_all<int>(), ElementsAre(1, 2, 3));
  };
  auto other = std::async(std::launch::async, read_often);
  read_often();
  other.get();
}

TEST(Hdf5Version, IsThatOfTheLibrary) {
  EXPECT_THAT(hdf5_version(), testing::StartsWith(std::to_string(H5_VERS_MAJOR) + '.' +
                                                  std::to_string(H5_VERS_MINOR) + '.'));
}

class ReferenceFiles : public testing::Test {
 protected:
  void SetUp() override {
    const auto found = test::reference_data("hdf5");
    if (!found) GTEST_SKIP() << "the reference data are absent; set POLYKOS_DATA to their folder";
    folder = found->string() + '/';
  }

  std::string folder;
};

TEST_F(ReferenceFiles, TurnMissingValuesIntoNan) {
  const std::vector<double> basins = Reader(folder + "netcdf4_basin_mask.nc").read_all<double>();
  double sum_as_stored = 0;
  for (const double basin : basins) sum_as_stored += std::isnan(basin) ? -100 : basin;
  EXPECT_EQ(sum_as_stored, -91132117);
  EXPECT_EQ(std::ranges::count(basins, -100), 0);
}

TEST_F(ReferenceFiles, GiveAnyPartOfAFieldOfArrays) {
  const Reader field(folder + "pandas_dlc_table.h5:/df_with_missing/table:values_block_0");
  const std::vector<double> all = field.read_all<double>();
  std::vector<double> part(4);
  field.read_block<double>({629, 2, 5, 2}, part);
  const std::size_t first = 629 * 12 + 5;
  EXPECT_THAT(part, ElementsAre(all[first], all[first + 1], all[first + 12], all[first + 13]));
}

TEST_F(ReferenceFiles, ThatCannotBeReadSayWhy) {
  const std::string links = folder + "jhdf_test_file.hdf5:/links_group/";
  expect_refusal(links + "broken_soft_link", {"dangling link to /datasets_group/int/missing"});
  expect_refusal(links + "external_link", {"dangling link to test_file_ext.hdf5:"});
  expect_refusal(folder + "jhdf_byteshuffle_left_open_flag.hdf5", {"left open", "h5clear"});
  expect_refusal(folder + "h5py_vlen_string_s390x.h5:/DSvariable", {"holds text", "/DSBEfloat"});
  expect_refusal(folder + "pandas_dlc_table.h5:/df_with_missing/table", {"compound"});
}

TEST_F(ReferenceFiles, NameAMissingFilter) {
  constexpr H5Z_filter_t lzf = 32000;
  H5PLset_loading_state(0);
  H5E_BEGIN_TRY { H5Zunregister(lzf); }
  H5E_END_TRY;
  expect_refusal(folder + "jhdf_compressed_chunked_earliest.hdf5:/float/float64lzf",
                 {"32000 'lzf'", "HDF5_PLUGIN_PATH"});
  H5PLset_loading_state(H5PL_ALL_PLUGIN);
}

}  // namespace
}  // namespace pk::io
