#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <fstream>
#include <numeric>
#include <random>

#include <polykos/io/sparse.hpp>
#include <polykos/support/error.hpp>

#include "support/expect_error.hpp"
#include "support/files.hpp"

namespace pk::io {
namespace {

using Dense = std::vector<std::vector<double>>;

Dense dense(const CsrMatrix& matrix) {
  Dense values(matrix.rows, std::vector<double>(matrix.columns));
  for (Index row = 0; row < matrix.rows; ++row) {
    std::int32_t last_column = -1;
    for (Index entry = matrix.indptr.at(row); entry < matrix.indptr.at(row + 1); ++entry) {
      EXPECT_GT(matrix.indices.at(entry), last_column);
      last_column = matrix.indices[entry];
      values[row].at(last_column) = matrix.data.at(entry);
    }
  }
  return values;
}

class MatrixMarket : public testing::Test {
 protected:
  CsrMatrix parse(const std::string& text) const {
    std::ofstream(folder_ / "a.mtx", std::ios::binary) << text;
    return read_matrix_market(folder_ / "a.mtx");
  }
  CsrMatrix read(const std::string& rest) const { return parse("%%MatrixMarket matrix " + rest); }
  void expect_refusal(const std::string& rest, std::initializer_list<std::string> phrases) const {
    test::expect_error<InputError>([&] { read(rest); }, phrases);
  }

 private:
  test::TemporaryFolder folder_;
};

TEST_F(MatrixMarket, MatchesTheReferences) {
  struct Known {
    std::string name;
    Index n, entries;
    double sum;
  };
  const auto folder = test::reference_data("matrices");
  if (!folder) GTEST_SKIP() << "the reference data have no matrices";
  for (const Known& known : std::vector<Known>{{"gr_30_30", 900, 7744, 356},
                                               {"lund_a", 147, 2449, 1.882599206e10},
                                               {"bcsstk03", 112, 640, 7.9646035e11},
                                               {"ani4", 3081, 20971, 73.80158931},
                                               {"1138_bus", 1138, 4054, 1460.040268},
                                               {"pores_1", 30, 180, -35697276.97},
                                               {"orsirr_1", 1030, 6858, -10626.00475},
                                               {"jpwh_991", 991, 6027, -145},
                                               {"nos7", 729, 4617, 3.95},
                                               {"west0067", 67, 294, 34.3087486},
                                               {"can___24", 24, 160, 160},
                                               {"Ragusa16", 24, 81, 113},
                                               {"full", 3, 9, 4.497}}) {
    SCOPED_TRACE(known.name);
    const CsrMatrix matrix = read_matrix_market(*folder / (known.name + ".mtx"));
    EXPECT_EQ(matrix.rows, known.n);
    EXPECT_EQ(matrix.columns, known.n);
    EXPECT_EQ(matrix.indptr.back(), known.entries);
    const long double sum = std::accumulate(matrix.data.begin(), matrix.data.end(), 0.0L);
    EXPECT_NEAR(static_cast<double>(sum) / known.sum, 1, 1e-8);
  }
  test::expect_error<InputError>([&] { read_matrix_market(*folder / "young1c.mtx"); }, {"complex"});
  test::expect_error<InputError>([&] { read_matrix_market(*folder / "jpwh_991_no_banner.mtx"); },
                                 {"line 1", "there is no banner"});
}

TEST_F(MatrixMarket, TakesAnyCaseSpacingAndLineEnding) {
  EXPECT_EQ(parse("\xEF\xBB\xBF\r\n%%matrixmarket MATRIX Coordinate REAL General \r\n% note\r\n\r\n"
                  " 2\t3  4\r\n2 3 1 % first\r\n\r\n2 1 0\r\n2.0 3 2\r\n1 2 -1"),
            (CsrMatrix{2, 3, {0, 1, 3}, {1, 0, 2}, {-1, 0, 3}}));
  EXPECT_EQ(read("array\u00A0real general\n1\u00A01\n7\u00A0\n").data.at(0), 7);
  EXPECT_EQ(read("coordinate real general\n0 0 0\n"), CsrMatrix{});
}

TEST_F(MatrixMarket, TakesFortranNumbers) {
  EXPECT_THAT(read("array real general\n8 1\n1.5D+02\n-.25d-1\n+2.E1\n1.0Q2\n0.1-100\n1.0+100\n"
                   "5e-324\n1D-400\n")
                  .data,
              testing::ElementsAre(150, -0.025, 20, 100, 1e-101, 1e100, 5e-324));
}

// Every combination of form, field and symmetry, against a dense matrix filled alongside the text.
TEST_F(MatrixMarket, RandomFilesMatchADenseReference) {
  std::mt19937 random(7);
  const auto below = [&](int bound) { return static_cast<int>(random() % bound); };
  for (int trial = 0; trial < 400; ++trial) {
    const bool is_array = below(2) == 0;
    const std::string field = std::array{"real", "integer", "pattern"}[below(is_array ? 2 : 3)];
    const int sign = below(3) - 1;
    const int rows = 1 + below(6);
    const int columns = sign == 0 ? 1 + below(6) : rows;

    std::vector<std::pair<int, int>> places;
    for (int column = 0; column < columns; ++column) {
      for (int row = 0; row < rows; ++row) {
        const bool is_stored = sign == 0 || row > column || (row == column && sign == 1);
        const bool is_flipped = !is_array && sign != 0 && below(4) == 0;
        if (!is_stored) continue;
        places.insert(places.end(), is_array ? 1 : below(3),
                      is_flipped ? std::pair(column, row) : std::pair(row, column));
      }
    }
    if (!is_array) std::ranges::shuffle(places, random);

    std::string text = fmt::format("{} {} {}\n{} {} {}\n", is_array ? "array" : "coordinate", field,
                                   std::array{"skew-symmetric", "general", "symmetric"}[sign + 1],
                                   rows, columns, is_array ? "" : std::to_string(places.size()));
    Dense expected(rows, std::vector<double>(columns));
    for (const auto& [row, column] : places) {
      const double value = field == "pattern" ? 1 : (below(21) - 10) / (field == "real" ? 8.0 : 1);
      expected[row][column] += value;
      if (sign != 0 && row != column) expected[column][row] += sign * value;
      if (!is_array) text += fmt::format("{} {} ", row + 1, column + 1);
      if (field != "pattern") text += fmt::format("{}", value);
      text += std::array{"\n", "\r\n", "\n\n"}[below(3)];
    }
    ASSERT_EQ(dense(read(text)), expected) << text;
  }
}

TEST_F(MatrixMarket, ABadEntryIsRefusedWithItsLine) {
  const std::string head = "coordinate real general\n%\n2 3 2\n1 1 1\n";
  expect_refusal(head + "3 1 1\n", {"a.mtx, line 5", "row '3' is out of range", "1 to 2"});
  expect_refusal(head + "\n1 0 1\n", {"line 6", "column '0' is out of range"});
  expect_refusal(head + "1.5 1 1\n", {"line 5", "not a whole number"});
  expect_refusal(head, {"line 4", "ends after 1 of the 2 entries that line 3"});
  expect_refusal(head + "1 2\n", {"line 5", "ROW COLUMN VALUE", "'1 2'"});
  expect_refusal(head + "1 2 3 4\n", {"line 5", "ROW COLUMN VALUE"});
  expect_refusal(head + "1 2 3\n2 2 1\n", {"line 6", "more entries"});
  for (const std::string value : {"nan", "-inf", "1e999", "1,5", "1e", "+-1", "1-2", "0x10", "+"}) {
    expect_refusal(fmt::format("{}1 2 {}", head, value), {"line 5", value, "not a finite number"});
  }
  expect_refusal("array integer general\n1 1\n0.5\n", {"line 3", "not an integer"});
  expect_refusal("array real symmetric\n2 2\n1\n2\n", {"line 4", "2 of the 3"});
  expect_refusal("coordinate real skew-symmetric\n2 2 1\n1 1 1\n", {"line 3", "diagonal"});
}

TEST_F(MatrixMarket, EntriesThatClashAreRefused) {
  expect_refusal("coordinate real symmetric\n2 2 2\n1 2 1\n2 1 1\n", {"both (2, 1) and (1, 2)"});
  expect_refusal("coordinate real general\n1 1 2\n1 1 1e308\n1 1 1e308\n", {"inf", "finite"});
}

TEST_F(MatrixMarket, ABadHeaderIsRefused) {
  test::expect_error<InputError>([&] { parse(""); }, {"a.mtx is empty"});
  expect_refusal("coordinate real\n", {"line 1", "SYMMETRY"});
  expect_refusal("coordinate real general base0\n", {"line 1", "extra word 'base0'"});
  expect_refusal("dense real general\n", {"'dense'", "coordinate or array"});
  expect_refusal("array Complex general\n", {"complex"});
  expect_refusal("array pattern general\n", {"pattern"});
  expect_refusal("coordinate real general\n% only\n", {"line 2", "ends before"});
  expect_refusal("coordinate real general\n2 2\n", {"line 2", "ROWS COLUMNS ENTRIES"});
  expect_refusal("coordinate real general\n-1 2 0\n", {"line 2", "row count"});
  expect_refusal("coordinate real symmetric\n2 3 0\n", {"line 2", "square"});
}

TEST_F(MatrixMarket, AnAbsurdSizeIsRefusedWithoutAllocating) {
  const std::string head = "coordinate real general\n";
  expect_refusal(head + "2000000000 2000000000 1000000000000\n1 1 1\n", {"1 of the 1000000000000"});
  expect_refusal(head + "2000000000 2000000000 1\n1 1 1\n", {"line 2", "too many for 1 entries"});
  expect_refusal(head + "1 1000000000000 1\n1 1 1\n", {"line 2", "2147483647"});
  expect_refusal(head + "1 1 99999999999999999999999\n", {"line 2", "entry count"});
  expect_refusal("array real general\n1000000 1000000\n1\n", {"1 of the 1000000000000"});
}

}  // namespace
}  // namespace pk::io
