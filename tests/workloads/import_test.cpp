#include <polykos/io/sparse.hpp>

#include "workloads/program.hpp"

namespace pk::test {
namespace {

class Import : public Command {
 protected:
  std::string matrix(const std::string& name, const std::string& rest) const {
    return text_file(name, "%%MatrixMarket matrix " + rest);
  }

  std::string good = matrix("good.mtx", "coordinate real symmetric\n2 2 2\n2 1 -1\n1 1 4\n");
  std::string output = path("out.h5");
};

TEST_F(Import, WritesOneGroupForEachFile) {
  const std::string wide = matrix("a b.v2.mtx", "array integer general\n1 3\n7\n0\n9\n");
  const auto written = json_of({"import", good, wide, "--output", output})["matrices"];
  ASSERT_EQ(written.size(), 2);
  EXPECT_EQ(written[0]["nnz"], 3);
  EXPECT_EQ(written[1],
            (nlohmann::json{
                {"name", "a b.v2"}, {"rows", 1}, {"columns", 3}, {"nnz", 2}, {"source", wide}}));
  EXPECT_THAT(stored<Index>("out.h5:/good/indptr"), testing::ElementsAre(0, 2, 3));
  EXPECT_THAT(stored<Index>("out.h5:/good/indices"), testing::ElementsAre(0, 1, 0));
  EXPECT_THAT(stored("out.h5:/good/data"), testing::ElementsAre(4, -1, -1));
  EXPECT_EQ(io::CsrFile(output).read("a b.v2"), (io::CsrMatrix{1, 3, {0, 2}, {0, 2}, {7, 9}}));
}

TEST_F(Import, WritesATablesNumericColumns) {
  const std::string table = text_file("t.csv", "day;GBP/USD;n;n\nMo;0,5;1;2\nTu;1,5;3;4\n");
  const auto report =
      json_of({"import", table, good, text_file("u.txt", "1 2\n3 4\n"), "--output", output});
  EXPECT_EQ(report["datasets"].size(), 4);
  EXPECT_EQ(report["skipped"][0]["source"], table + ":day");
  EXPECT_THAT(stored("out.h5:/t/GBP_USD"), testing::ElementsAre(0.5, 1.5));
  EXPECT_THAT(stored("out.h5:/t/n_4"), testing::ElementsAre(2, 4));
  EXPECT_THAT(stored("out.h5:/u"), testing::ElementsAre(1, 2, 3, 4));

  json_of({"import", table + ":3", "--output", output});
  EXPECT_THAT(stored("out.h5"), testing::ElementsAre(1, 3));
  expect_refusal({"import", table + ":3", table + ":4", "--output", output}, 2, {"named t/n"});
  expect_refusal({"import", text_file("bad.csv", "y\n1\nx\n2\n"), "--output", output}, 2,
                 {"line 3"});
  expect_refusal({"import", "--output", table, good}, 2, {".h5"});
}

TEST_F(Import, CopiesDatasetsAndStoredMatrices) {
  json_of({"import", good, "--output", path("first.h5")});
  std::vector<std::int8_t> long_rows(2 * ((1 << 21) + 3));
  for (std::size_t i = 0; i < long_rows.size(); ++i)
    long_rows[i] = static_cast<std::int8_t>(i % 101);
  const std::string wide = dataset("wide.h5", long_rows, {2, std::ssize(long_rows) / 2});
  json_of({"import", path("first.h5"), wide, "--output", output});
  EXPECT_EQ(io::CsrFile(output).read("first/good"), io::read_matrix_market(good));
  EXPECT_TRUE(stored<std::int8_t>("out.h5:/wide/x") == long_rows);
}

TEST_F(Import, NeedsNoDevice) {
  const Outcome outcome = run_program("polykos", {"import", good, "--output", output},
                                      {"CUDA_VISIBLE_DEVICES=", "POLYKOS_DEVICES=none"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, testing::ContainsRegex("good +2 +2 +3"));
}

TEST_F(Import, BadInputGetsOneLineAndNoFile) {
  const std::string cut = matrix("cut.mtx", "coordinate real general\n2 2 2\n1 1 1\n");
  expect_refusal({"import", good, cut, "--output", output}, 2, {"cut.mtx, line 3"});
  expect_refusal({"import", path("no.mtx"), "--output", output}, 2, {"does not exist"});
  expect_refusal({"import", text_file("a.mtx.gz", ""), "--output", output}, 2, {"unpack"});
  expect_refusal({"import", good, text_file("good.mm", ""), "--output", output}, 2,
                 {"both be named good"});
  EXPECT_THAT(run({"import", good}).err, testing::HasSubstr("--output is required"));
  expect_refusal({"import", "--output", output}, 2, {"at least one file"});
  expect_refusal({"import", good, "--output", path("no/out.h5")}, 3, {"no/out.h5"});
}

TEST_F(Import, NeverReplacesAMatrix) {
  std::filesystem::create_hard_link(good, output);
  expect_refusal({"import", good, "--output", output}, 2, {"same file"});
  expect_refusal({"import", "--output", good, path("other.mtx")}, 2, {".h5"});
  EXPECT_EQ(io::read_matrix_market(good).rows, 2);
}

}  // namespace
}  // namespace pk::test
