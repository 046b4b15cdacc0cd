#include <cmath>

#include "workloads/program.hpp"

namespace pk::test {
namespace {

using testing::ElementsAre;

/// Every workload gives one digest, however its input was stored.
class Input : public Command {
 protected:
  /// The series as N x 1, as 1 x N, and in three kinds of text. The first is plain HDF5.
  Words forms_of(const std::vector<int>& series) const {
    std::string table = "Title\r\n\r\nday;Wert\r\n";
    std::string lone = "day,value\n";
    std::string matrix = "%%MatrixMarket matrix array real general\n";
    matrix += std::to_string(series.size()) + " 1\n";
    for (const int value : series) {
      table += "1;" + std::to_string(value) + ",0\r\n";
      lone += "Monday," + std::to_string(value) + '\n';
      matrix += std::to_string(value) + '\n';
    }
    const std::vector<double> values(series.begin(), series.end());
    return {dataset("plain.h5", values),
            dataset("column.h5", values, {std::ssize(values), 1}),
            dataset("row.h5", values, {1, std::ssize(values)}),
            text_file("таблица 12:30.csv", table) + ":wert",
            text_file("lone.csv", lone),
            text_file("vector.mtx", matrix)};
  }

  static void expect_one_result(const Words& before, const Words& forms, const Words& after = {}) {
    const auto digest = [&](const std::string& form) {
      SCOPED_TRACE(form);
      return json_of(before + Words{form} + after)["digest"];
    };
    const nlohmann::json expected = digest(forms.front());
    for (const std::string& form : std::span(forms).subspan(1))
      EXPECT_EQ(digest(form), expected) << form;
  }

  Words forms = forms_of({1, 3, 0, 5, 2});
};

TEST_F(Input, OfFilter) {
  expect_one_result({"filter"}, forms, {"--particles", "64"});
  expect_one_result(
      {"filter"},
      {dataset<double>("gap.h5", {1, NAN, 2}), text_file("gap.csv", "t,y\n1,1\n2,\n3,2\n") + ":y"},
      {"--particles", "64"});
}

TEST_F(Input, OfAdd) {
  expect_one_result({"add"}, forms, {forms[3], "--chunk", "2"});
  expect_one_result({"add", forms[0]}, forms, {"--chunk", "2"});
}

TEST_F(Input, OfLattice) {
  expect_one_result({"lattice"}, forms,
                    {"--dim", "5", "--points", "16", "--integrand", "gaussian"});
}

TEST_F(Input, OfChannels) {
  expect_one_result({"channels"}, forms, {"--taps", forms[0], "--block", "2"});
  expect_one_result({"channels", forms[0], "--taps"}, forms, {"--block", "2"});
  json_of({"channels", forms[1], "--taps", text_file("taps.txt", "1 1\n"), "--block", "2",
           "--output", path("out.h5")});
  EXPECT_THAT(io::Reader(path("out.h5:/filtered")).shape(), ElementsAre(5, 1));
  EXPECT_THAT(stored("out.h5:/filtered"), ElementsAre(1, 4, 3, 5, 7));
}

TEST_F(Input, OfSolve) {
  const std::string matrix = text_file(
      "a.mtx",
      "%%MatrixMarket matrix coordinate real general\n5 5 5\n1 1 1\n2 2 2\n3 3 3\n4 4 4\n5 5 5\n");
  expect_one_result({"solve", matrix, "--rhs"}, forms);
}

TEST_F(Input, OfHeat) {
  const std::string banner = "%%MatrixMarket matrix array real general\n";
  expect_one_result({"heat"},
                    {dataset<int>("u.h5", {1, 2, 3, 4, 5, 0, 7, 8, 9, 1, 2, 3}, {3, 4}),
                     text_file("u.csv", "1,2,3,4\n5,0,7,8\n9,1,2,3\n"),
                     text_file("u.mtx", banner + "3 4\n1\n5\n9\n2\n0\n1\n3\n7\n2\n4\n8\n3\n")},
                    {"--steps", "3"});
}

TEST_F(Input, FromAColumnMajorWriterKeepsItsOrderInMemory) {
  REQUIRE_DATA(file, "hdf5/matlab_array.mat");
  // MATLAB's [1 3; 4 2]: its a(i, j) is our [j - 1][i - 1].
  json_with_warning(
      {"heat", file + ":/a2x2", "--steps", "0", "--devices", "2", "--output", path("u.h5")},
      {"nothing to relax"});
  EXPECT_THAT(stored("u.h5:/u"), ElementsAre(1, 4, 3, 2));
  EXPECT_THAT(io::Reader(file + ":/a1x2").shape(), ElementsAre(2, 1));
  expect_refusal({"filter", file + ":/string"}, 2, {"holds text"});
}

TEST_F(Input, OfAFieldIsThatOfItsCopy) {
  REQUIRE_DATA(file, "hdf5/pandas_dlc_table.h5");
  json_of({"import", file, "--output", path("copy.h5")});
  const auto both = [&](const std::string& field) {
    return Words{path("copy.h5:/pandas_dlc_table/df_with_missing/table/" + field),
                 file + ":/df_with_missing/table:" + field};
  };
  expect_one_result({"heat"}, both("values_block_0"), {"--steps", "2", "--devices", "3"});
  std::vector<nlohmann::json> digests;
  for (const std::string& tall : both("values_block_0")) {
    digests.push_back(json_with_warning({"channels", tall, "--taps", forms[0], "--block", "5"},
                                        {"2330 x 12"})["digest"]);
  }
  EXPECT_EQ(digests[0], digests[1]);
  expect_one_result({"add", both("index")[0]}, both("index"));
  expect_one_result({"channels", both("index")[0], "--taps"}, both("index"));
}

}  // namespace
}  // namespace pk::test
