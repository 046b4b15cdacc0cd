#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cmath>
#include <fstream>
#include <random>

#include <polykos/io/reader.hpp>
#include <polykos/support/error.hpp>

#include "support/expect_error.hpp"
#include "support/files.hpp"

namespace pk::io {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;

class Table : public testing::Test {
 protected:
  Reader open(const std::string& text, const std::string& column = "") {
    warnings.clear();
    options.on_warning = [&](const std::string& message) { warnings += message + '\n'; };
    std::ofstream(file, std::ios::binary) << text;
    return Reader(column.empty() ? file : file + ':' + column, options);
  }

  void expect_values(const std::string& text, const std::string& column,
                     const std::vector<double>& values) {
    SCOPED_TRACE(text);
    EXPECT_NO_THROW(EXPECT_THAT(open(text, column).read_all<double>(),
                                testing::Pointwise(testing::NanSensitiveDoubleEq(), values)));
  }

  void expect_refusal(const std::string& text, const std::string& column,
                      std::initializer_list<std::string> phrases) {
    SCOPED_TRACE(text);
    test::expect_error<InputError>([&] { open(text, column); }, phrases);
  }

  /// `warning` is part of what must be said; if it is empty, nothing may be.
  void expect_reading(const std::string& text, const std::string& column,
                      const std::vector<double>& values, const std::string& warning = "") {
    expect_values(text, column, values);
    EXPECT_EQ(warnings.empty(), warning.empty()) << text << warnings;
    EXPECT_THAT(warnings, testing::HasSubstr(warning)) << text;
  }

  ReadOptions options;
  std::string warnings;
  test::TemporaryFolder folder;
  std::string file = folder / "цены 12:30.csv";
  const double missing = std::nan("");
};

TEST_F(Table, TakesEverySeparatorAndEncoding) {
  for (const std::string& text :
       {"a,b\n1,2.5\n3,-4\n"s, "a;b\r\n1;2,5\r\n3;-4"s, "a\tb\n1\t2,5\n3\t-4\n"s,
        "  a   b\n  1  2.5\n 3\t-4 \n"s, "a b\n1 2,5\n3 -4\n"s, "a, b\n1, 2.5\n3, -4\n"s,
        "\xEF\xBB\xBF\"a\",\"b\"\n\"1\",\"2,5\"\n\"3\",\"-4\"\n"s, "a,b,\n1,25e-1,\n3,−4,\n"s,
        "# a b\n1 2.5\n3 -0.4D+01\n"s, "#a,b\n1,2.5\n3,-4\n"s, "sep=;\na;b\n1;2.5\n3;-4\n"s}) {
    expect_values(text, "b", {2.5, -4});
    expect_values(text, "a", {1, 3});
  }
  expect_values("\xFF\xFEx\0\r\0\n\0\x37\0\r\0\n\0"s, "x", {7});
}

TEST_F(Table, LeavesOutTitlesNotesAndEmptyRows) {
  for (const std::string top :
       {"", "Flow of 1970\n\n", "Report,,\n,,\n", "Year,1970,\nStation,7,\n", "# made, in, 2020\n",
        "Where,Flow,\n"}) {
    for (const std::string bottom :
         {"", "\n,,\n", "Source: a book, 1978\n", "Total,30,\n", "* estimated,,\n", "(C) 2015\n"}) {
      const char* rows = "day,flow,kind\n1970-01-01,10,a\n\n  \n1970-01-02,20,b\n1970-01-03,0,c\n";
      expect_values(fmt::format("{}{}{}", top, rows, bottom), "flow", {10, 20, 0});
    }
  }
  expect_values("Four words of title\nday n wd rate\n-----\n1/2/97 1 Thu 0.5\n(C) 2015 by Them\n",
                "rate", {0.5});
  expect_values("Prices\nclose\n1\n# holiday\n2\nend of data\n", "", {1, 2});
}

TEST_F(Table, AnEmptyCellIsMissing) {
  expect_values("t,y\n1,\n2,5\n3,NA\n4,null\n5,\n", "y", {missing, 5, missing, missing, missing});
  expect_values("name\ty\nfoo\t\nbar\t1\nbaz\t\n", "", {missing, 1, missing});
  expect_values("y\n\"\"\n1\n\n.\n-inf\n", "", {missing, 1, missing, -HUGE_VAL});
  expect_values("NaN\n1\n", "", {missing, 1});
}

TEST_F(Table, FindsAColumnByNameInAnyCaseOrByNumber) {
  const std::string text = "Year,ЦЕНА,\"a \"\"b\"\", c\",GBP/USD,x,X,t:1\n1,2,3,4,5,6,7\n";
  const std::vector<std::string> names{"YEAR", "цена", "a \"b\", c", "gbp/usd", "x", "X", "t:1"};
  for (std::size_t i = 0; i < names.size(); ++i) {
    expect_values(text, names[i], {static_cast<double>(i + 1)});
    expect_values(text, std::to_string(i + 1), {static_cast<double>(i + 1)});
  }
  EXPECT_EQ(open(text, "gbp/usd").name(), file + ":GBP/USD");
  expect_refusal(text, "z", {"no column 'z'", "'Year', 'ЦЕНА'"});
  expect_refusal(text, "", {"7 numeric columns", "'GBP/USD'"});
  expect_refusal("ab,AB\n1,2\n", "Ab", {"columns 1 and 2", "':2'"});
  expect_refusal("a,b\n1,5,2,5\n", "b", {"line 1 is no header", "2 cells for 4 columns"});
}

TEST_F(Table, TakesHeadersAsProgramsWriteThem) {
  expect_values("Price,Close,High\nTicker,ABC,ABC\nDate,,\n2024-01-02,1.5,2\n", "close", {1.5});
  expect_values("time,heat\ns,K\n0,280\n1,281\n", "heat", {280, 281});
  expect_values("Date,1 Mo,2 Mo\n01/02/2024,5.55,5.54\n", "2 Mo", {5.54});
  expect_values("age,2019,2020\n1,5,6\n2,7,8\n", "2020", {6, 8});
  expect_values(",0\n0,1.5\n1,2.5\n", "", {1.5, 2.5});
  expect_values("when,y\n2024Q1,1\n2024Q2,2\n", "", {1, 2});
  expect_values("note,y\n\"two\nlines, 3\",1\n5\" disk,2\n", "", {1, 2});
}

TEST_F(Table, WithoutAHeaderIsASeriesOrAGrid) {
  expect_values("1.5\n2\n", "", {1.5, 2});
  expect_values("1,5\n2\n3,25\n", "", {1.5, 2, 3.25});
  expect_values("1871,1120\n1872,1160\n", "2", {1120, 1160});
  EXPECT_TRUE(open("0.25,0.5,0.25\n").is_series());
  for (const std::string text : {"1,2,3\n4,5,6\n", "Padded title,,\n1,2,3\n4,5,6\n",
                                 "A small grid\n1, 2, 3\n4, 5, 6\n", "1 2 3\n4 5 6"}) {
    EXPECT_THAT(open(text).shape(), ElementsAre(2, 3));
    expect_values(text, "", {1, 2, 3, 4, 5, 6});
  }
}

TEST_F(Table, ReadsThousandsWhereTheyAreCertain) {
  expect_values("x,y\n\"1,234.5\",\"1,200\"\n", "y", {1200});
  expect_values("x;y\n1.234,5;1.200\n", "y", {1200});
  expect_values("x;y\n1;1,200\n2;0,5\n", "y", {1.2, 0.5});
  expect_values(
      "y\n1\xC2\xA0"
      "234,5\n",
      "y", {1234.5});
  expect_values("x,y\n1,1.200\n2,7\n", "y", {1.2, 7});
}

TEST_F(Table, KeepsLongIntegersExact) {
  EXPECT_THAT(open("n\n9007199254740993\n-1\n").read_all<std::int64_t>(),
              ElementsAre(9007199254740993, -1));
  EXPECT_EQ(open("n\n18446744073709551615\n").element_type(), ElementType::uint64);
  expect_refusal("n\n0.5\n9007199254740993\n", "", {"line 3", "64-bit integers"});
}

TEST_F(Table, NamesWhatIsAmbiguous) {
  expect_refusal("1,5\n2,7\n", "", {"line 1", "'1,5' could be one number or several"});
  expect_refusal("x;y\n1;1,200\n", "y", {"line 2", "'1,200'", "thousands"});
  expect_refusal("x;y\n1;1.200\n", "y", {"line 2", "'1.200'", "thousands"});
  expect_refusal("x;y\n1;1.5\n2;2,5\n", "y", {"line 3", "decimal comma", "line 2"});
  expect_refusal("x,y\n1,2\n3,4\nUpdated,2024\n", "y", {"line 4", "data or a note"});
}

TEST_F(Table, NeverDropsAFaultyRow) {
  expect_refusal("x,y\n1,oops\n2,3\n4,5\n", "y", {"line 2", "'oops' in column 'y'"});
  expect_refusal("x,y\n1,2\n2,3\n4,oops\n", "y", {"line 4", "'oops'"});
  expect_refusal("name,y\na,oops\nb,3\nc,4\n", "", {"line 2", "'oops'"});
  expect_refusal("y\noops\n3\n", "y", {"line 2", "'oops'"});
  expect_refusal("y\n#DIV/0!\n3\n4\n", "", {"line 2", "'#DIV/0!'"});
  expect_refusal("about 1,2,3\n4,5,6\n7,8,9\n", "", {"line 1", "'about 1'"});
  expect_refusal("1\n2\noops\n3\n", "", {"line 3", "'oops'"});
  expect_refusal("id,y\n1,$2\n2,$3\n", "", {"2 numeric columns"});
  expect_refusal("x,y\n1\n2,3\n4,5\n", "y", {"line 2", "1 cell", "2 columns"});
  expect_refusal("x,y\n1,2\n3,4,5\n6,7\n", "y", {"line 3", "3 cells"});
  expect_refusal("x y\n1 2\n3 4\n5", "y", {"line 4", "1 cell"});
  expect_values("x,y\n1,oops\n2,3\n", "x", {1, 2});
}

TEST_F(Table, CommentsNeitherAddNorDropRows) {
  expect_reading("1 2 # top edge\n4 5\n7 8 #3\n", "", {1, 2, 4, 5, 7, 8});
  expect_reading("# a rule\n# by us\n3 # dimensions\n5\n", "", {3, 5});
  expect_reading("0.5\n0.25\n0.75 # last one\n", "", {0.5, 0.25, 0.75});
  expect_reading("day,y\n2024-01-02,1\n#2024-01-04,99\n2024-01-05,NA # off, 2\n", "y",
                 {1, missing});
  expect_reading("flat,# of rooms\nApt #3,2\n12 #4 Elm St,5\n", "", {2, 5});
  expect_reading("#,y\n1,5\n2,6\n", "#", {1, 2});
  expect_reading("tag,y\n#a,1\n#b,2\n", "y", {1, 2});
  expect_reading("tag,y\na,1\n#b,2\nc,3\n", "y", {1, 3},
                 "line 3: this was passed over as a comment");
  expect_reading("y\n1\n#N/A\n2\n", "", {1, missing, 2});
  expect_refusal("y\n1\n1.#INF\n2\n", "", {"line 3", "'1.#INF'"});
}

TEST_F(Table, SaysWhatBecameOfAnEmptyRow) {
  expect_reading("a,b\n1.5,1\n,\n2.5,2\n", "a", {1.5, missing, 2.5}, "read as missing");
  expect_reading("a,b\n1871,1\n,\n1872,2\n", "b", {1, 2}, "line 3: this empty row was passed over");
  expect_reading("a,b\n1.5,1\n2.5,2\n,\n", "b", {1, 2}, "line 4: this empty row was passed over");
  expect_reading(",\n1.5,1\n2.5,2\n", "2", {1, 2}, "line 1: this empty row was passed over");
  expect_reading("a\n1\n\n2\n", "", {1, 2}, "write NA");
  expect_reading("a,b\n1,1\n\n5,2\n\n", "b", {1, 2});
  std::string text = "b\n";
  for (int row = 0; row < 2500; ++row) text += "NA\n";
  EXPECT_EQ(open(text + "2.5\n").size(), 2501);
}

TEST_F(Table, SaysWhetherADoubtfulRowWasNamesOrData) {
  expect_reading("Country,2020\nFrance,2.5\nSpain,4.5\n", "", {2.5, 4.5}, "read as the header");
  expect_reading("Country,2020\nFrance,25\n", "", {2020, 25}, "read as data; say '--header yes'");
  expect_reading("0\n1.5\n2.5\n", "", {0, 1.5, 2.5}, "read as data");
  expect_reading("400,500\n0.5,1.5\n", "2", {500, 1.5}, "read as data");
  expect_reading("0,1,2\n0.5,1.5,2.5\n", "", {0.5, 1.5, 2.5}, "read as the header");
  expect_reading(",0,1\n0,5,6\n1,7,8\n", "1", {6, 8}, "taken as a name");
  expect_reading("\"2019\",\"2020\"\n1,2\n", "2020", {2});
  expect_reading("2Y,10Y\n4.1,4.3\n", "10y", {4.3});
  expect_reading("a,b\nx,x\n1,2\n", "a", {1}, "say '--header 1-2'");
  expect_reading("a b\n- -\n1 2\n", "1", {1}, "line 2: this could be data");
  expect_reading("y\nn.a.\n1\n", "", {1}, "line 2: this could be data");
  expect_reading("Two words\nday rate\n1 2\n", "rate", {2});
  expect_reading("y\n1,5\n2,7\n", "", {1.5, 2.7}, "read as one");
  expect_reading("x,y\n1,2\n3,4\nTotal,6\n", "y", {2, 4}, "line 4: this was passed over as a note");
  expect_reading("name,y\nfoo,1\nSource: us,2020\n", "", {1, 2020},
                 "line 3: this was read as data");
  expect_reading("\"1.5\";\"2\"\nThe end\n", "2", {2});
  expect_reading("Source: us, 1999\n# a,b\n1,2\n3,4\n", "b", {2, 4});
  expect_reading("1 2 top edge\n3 4\n5 6\n", "2", {4, 6}, "passed over as a title");
}

TEST_F(Table, TakesRowNamesAsRWritesThem) {
  expect_reading("\"x\" \"y\"\n\"1\" 1.5 2\n\"2\" NA 3\n", "x", {1.5, missing});
  expect_reading("\"\";\"V1\";\"V2\"\n\"1\";1,5;2\n\"2\";3;4\n", "", {1.5, 2, 3, 4});
  expect_reading("x y\n1 1.5 2\n2 2.5 3\n", "3", {2, 3}, "--header 1");
  options.header = Header{Header::Kind::lines, 1, 1};
  expect_reading("x y\n1 1.5 2\n2 2.5 3\n", "y", {2, 3});
}

TEST_F(Table, AnOptionSettlesTheDoubt) {
  options.header = Header{Header::Kind::first_row};
  expect_reading("0\n1.5\n", "", {1.5});
  expect_reading("# a b\n1 2\n3 4\n", "b", {2, 4});
  expect_reading("2020-01,2020-02\n1,2\n", "2020-02", {2});
  options.header = Header{Header::Kind::none};
  expect_reading("0,1,2\n0.5,1.5,2.5\n", "3", {2, 2.5});
  expect_refusal("y\n1\n2\n", "", {"line 1", "'y'"});
  options.header = Header{Header::Kind::lines, 4, 5};
  expect_reading("a,1,2\nb,3,4\nc,5,6\nname,y\nunit,m\nfoo,7\n", "y", {7});
  options = {.decimal = DecimalMark::comma};
  expect_reading("1,5\n2,7\n", "", {1.5, 2.7});
  expect_reading("x;y\n1;1.200\n", "y", {1200});
  expect_refusal("x;y\n1;1.5\n", "y", {"'1.5'", "--decimal"});
  options = {.decimal = DecimalMark::point};
  expect_reading("x;y\n1;1,200\n", "y", {1200});
  options = {.separator = Separator::comma};
  expect_reading("1,5\n2,7\n", "", {1, 5, 2, 7});
}

TEST_F(Table, RefusesWhatIsNoTable) {
  expect_refusal("", "", {"is empty"});
  expect_refusal("x,y\n", "y", {"no rows of numbers"});
  expect_refusal("\x1F\x8B\x08", "", {"compressed"});
  expect_refusal("PK\x03\x04", "", {"save the sheet as CSV"});
  expect_refusal("1" + std::string(1 << 20, ',') + "\n", "", {"more than 1048576 columns"});
  std::filesystem::resize_file(file, std::uintmax_t{5} << 30);
  test::expect_error<InputError>([&] { Reader{file}; }, {"4 GiB"});
}

TEST_F(Table, GivesBackRandomTablesInRandomStyles) {
  std::mt19937_64 random(5);
  const auto pick = [&](const std::vector<std::string>& some) {
    return some[random() % some.size()];
  };
  for (int round = 0; round < 300; ++round) {
    const std::string separator = pick({",", ";", "\t", " ", ", "});
    const bool has_comma = separator[0] != ',' && random() % 2 == 0;
    const std::string quote = pick({"", "", "\""});
    const std::string end = pick({"\n", "\r\n", "\n\n"});
    const std::size_t columns = 1 + random() % 4;
    const std::size_t wanted = random() % columns;
    std::string text = pick({"", "Results of 2024" + end});
    std::vector<double> values;
    for (std::size_t row = 0, rows = 3 + random() % 9; row < rows; ++row) {
      for (std::size_t column = 0; column < columns; ++column) {
        const double value = static_cast<double>(random() % 2000000) / 16 - 60000;
        std::string cell = row == 0 ? fmt::format("c{}", column) : fmt::format("{:.4f}", value);
        if (has_comma) std::ranges::replace(cell, '.', ',');
        text += fmt::format("{0}{1}{2}{1}", column == 0 ? "" : separator, quote, cell);
        if (row > 0 && column == wanted) values.push_back(value);
      }
      text += end;
    }
    expect_values(text + pick({"", "Source: our own"}), fmt::format("C{}", wanted), values);
  }
}

TEST_F(Table, OfTheReferenceDataEqualTheirConversions) {
  const auto series = test::reference_data("series");
  if (!series) GTEST_SKIP() << "the reference data are absent; set POLYKOS_DATA to their folder";
  const auto read = [&](const char* name) {
    return Reader((*series / name).string()).read_all<double>();
  };
  EXPECT_EQ(read("GBP_vs_USD_9798.txt:GBP/USD"), read("gbp_usd.h5:/rate"));
  EXPECT_EQ(read("nile.csv:volume"), read("nile.h5:/volume"));
}

}  // namespace
}  // namespace pk::io
