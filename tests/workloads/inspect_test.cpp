#include <cmath>

#include "workloads/program.hpp"

namespace pk::test {
namespace {

using Inspect = Command;
using nlohmann::json;
using testing::HasSubstr;

TEST_F(Inspect, GivesTheKnownSumOfEveryReferenceFile) {
  REQUIRE_DATA(folder, "hdf5");
  struct Known {
    std::string location;
    std::vector<Index> shape;
    std::string dtype;
    double sum;
  };
  const std::vector<Known> all{
      {"../signals/H-H1_LOSC_4_V2-1126259446-32.hdf5:/strain/Strain",
       {131072},
       "float64",
       7.72737926331936e-18},
      {"../signals/ecg_mitbih208.h5:/ecg_mV", {108000}, "float64", -17831.745},
      {"../signals/lowpass65.h5", {65}, "float64", 1},
      {"../series/nile.h5:/year", {100}, "int32", 192050},
      {"../series/gbp_usd.h5:/returns", {750}, "float64", 100 * std::log(0.61907 / 0.59296)},
      {"h5py_vlen_string_s390x.h5:/DSBEfloat", {5}, "float64", 11.07},
      {"jhdf_test_file.hdf5:/nD_Datasets/3D_float32", {2, 5, 100}, "float32", 499500},
      {"jhdf_compressed_chunked_earliest.hdf5:/float/float32", {7, 5}, "float32", 595},
      {"jhdf_scalar_empty_latest.hdf5:/scalar_float_64", {}, "float64", 123.45},
      {"jhdf_scalar_empty_latest.hdf5:/empty_float_64", {0}, "float64", 0},
      {"pyfive_dataset_datatypes.hdf5:/int16_big", {4}, "int16", -6},
      {"pyfive_compressed_v1.hdf5:/temperature", {816852}, "float32", 65081143.71875},
      {"pytables_slink.h5:/arr2", {2}, "int64", 3},
      {"pandas_dlc_table.h5:/df_with_missing/table", {2330}, "compound", 4789828.07605499},
      {"pandas_dlc_table.h5:/df_with_missing/table:values_block_0",
       {2330, 12},
       "float64",
       4789828.07605499},
      {"matlab_array.mat:/a2x2", {2, 2}, "float64", 10},
      {"matlab_array.mat:/empty", {0, 0}, "uint64", 0},
      {"netcdf4_basin_mask.nc", {33, 180, 360}, "int8", -91132117},
      {"fortran_qe_wfcup1.hdf5:/evc", {9, 640}, "float64", 1.59309783525451}};
  for (const Known& known : all) {
    SCOPED_TRACE(known.location);
    const json report = json_of({"inspect", folder + '/' + known.location});
    EXPECT_EQ(report["shape"], json(known.shape));
    EXPECT_EQ(report["dtype"], known.dtype);
    EXPECT_NEAR(report["sum"], known.sum, 1e-11 * std::abs(known.sum));
  }
}

TEST_F(Inspect, ListsEveryReferenceFileOrSaysWhyNot) {
  REQUIRE_DATA(folder, "hdf5");
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().filename() != "jhdf_byteshuffle_left_open_flag.hdf5") {
      EXPECT_FALSE(json_of({"inspect", entry.path()})["datasets"].empty()) << entry;
      continue;
    }
    const Outcome outcome = run({"inspect", entry.path()});
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, testing::MatchesRegex("[^\n]*left open[^\n]*h5clear[^\n]*\n"));
  }
  EXPECT_THAT(run({"inspect", folder + "/jhdf_test_file.hdf5:/links_group"}).out,
              testing::ContainsRegex("broken_soft_link .* a dangling link to /datasets_group"));
}

TEST_F(Inspect, SummarisesADatasetExactly) {
  const json whole = json_of({"inspect", dataset<std::uint64_t>("n.h5", {~std::uint64_t{0}, 3})});
  EXPECT_EQ(whole["max"].dump(), "18446744073709551615");
  EXPECT_EQ(whole["datasets"][0]["name"], "/x");
  const std::string file = dataset<double>("x.h5", {1e100, 1, NAN, -1e100}, {4, 1});
  EXPECT_EQ(json_of({"inspect", file + ":x"}), (json{{"file", file},
                                                     {"name", "/x"},
                                                     {"shape", {4, 1}},
                                                     {"dtype", "float64"},
                                                     {"sum", 1},
                                                     {"min", -1e100},
                                                     {"max", 1e100},
                                                     {"missing", 1}}));
}

TEST_F(Inspect, ListsATablesColumnsWithTheirFaults) {
  const std::string table = text_file("t.csv", "day;a;b\nMo;1,5;2\nTu;;x\nWe;3;4\n");
  const json columns = json_of({"inspect", table})["datasets"];
  ASSERT_EQ(columns.size(), 3);
  EXPECT_EQ(columns[0]["dtype"], "text");
  EXPECT_EQ(columns[1]["sum"], 4.5);
  EXPECT_EQ(columns[1]["missing"], 1);
  EXPECT_THAT(columns[2]["note"], HasSubstr("line 3"));
  EXPECT_EQ(json_of({"inspect", table + ":A"})["max"], 3);
  EXPECT_EQ(run({"inspect", table + ":b"}).status, 2);
}

TEST_F(Inspect, CountsAMatrixAsTextAndAsStored) {
  const std::string text =
      text_file("m.mtx", "%%MatrixMarket matrix coordinate real symmetric\n3 3 2\n2 1 -1\n1 1 4\n");
  json_of({"import", text, "--output", path("m.h5")});
  for (const std::string& input : {text, path("m.h5"), path("m.h5:/m")}) {
    const json report = json_of({"inspect", input});
    EXPECT_EQ(report["shape"], json({3, 3}));
    EXPECT_EQ(report["nnz"], 3);
    EXPECT_EQ(report["sum"], 2);
    EXPECT_EQ(report["min"], -1);
  }
}

TEST_F(Inspect, NeedsNoDevice) {
  const Outcome outcome = run_program("polykos", {"inspect", text_file("t.txt", "1\n2\n")},
                                      {"CUDA_VISIBLE_DEVICES=", "POLYKOS_DEVICES=none"});
  EXPECT_THAT(outcome.out, testing::ContainsRegex("sum +3\n"));
}

}  // namespace
}  // namespace pk::test
