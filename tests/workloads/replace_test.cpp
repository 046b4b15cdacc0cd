// No option that writes replaces a file of another kind.
#include <map>

#include "workloads/program.hpp"

namespace pk::test {
namespace {

class Replacing : public Command {
 protected:
  const Words addition{"add", "--size", "9"};

  /// Each ends with the option that takes the file's name, and maps to the kind that it writes.
  std::map<Words, std::string> writers() const {
    return {{addition + Words{"--output"}, "hdf5"},
            {{"import", text_file("in.csv", "x\n1\n"), "--output"}, "hdf5"},
            {addition + Words{"--trace"}, "trace"},
            {{"explain", "--trace"}, "trace"},
            {{"explain", "--report"}, "html"},
            {{"scale", "--devices", "1", "--repeats", "1", "--report"}, "html"},
            {{"scale", "--devices", "1", "--repeats", "1", "--csv"}, "csv"}};
  }

  Outcome write(const Words& writer, const std::string& file) const {
    const bool runs_a_program = writer[0] == "explain" || writer[0] == "scale";
    return run(writer + Words{file} +
               (runs_a_program ? Words{"--", built_program("polykos")} + addition : Words{}));
  }

  void expect_kept(const Words& writer, const std::string& file) const {
    SCOPED_TRACE(testing::PrintToString(writer) + " " + file);
    const std::string before = contents(file);
    const Outcome outcome = write(writer, file);
    EXPECT_GE(outcome.status, 2);
    EXPECT_THAT(outcome.err, testing::HasSubstr(file));
    EXPECT_EQ(contents(file), before);
  }
};

TEST_F(Replacing, EachOptionReplacesOnlyAnEmptyFileOrItsOwnKind) {
  const auto all = writers();
  std::map<std::string, std::string> files{
      {"matrix", text_file("matrix", "%%MatrixMarket matrix array real general\n1 1\n2\n")},
      {"prices", text_file("prices.csv", "date,close\n1,2\n")},
      {"settings", text_file("settings.json", R"({"steps": 3})")}};
  for (const auto& [writer, kind] : all) {
    if (!files.contains(kind)) files[kind] = text_file(kind, "");
    const Outcome outcome = write(writer, files[kind]);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_NE(contents(files[kind]), "");
  }
  for (const auto& [writer, kind] : all) {
    for (const auto& [other, file] : files) {
      if (other != kind) expect_kept(writer, file);
    }
  }
}

TEST_F(Replacing, AForgottenOutputNameCostsNoMatrix) {
  const std::string matrix = "%%MatrixMarket matrix array real general\n1 1\n2\n";
  const std::string first = text_file("a.mtx", matrix);
  std::filesystem::create_symlink(first, path("link.h5"));
  for (const std::string& output : {first, path("link.h5")}) {
    expect_refusal({"solve", "--output", output, text_file("b.mtx", matrix)}, 2,
                   {"--output would replace", output, "HDF5"});
  }
  EXPECT_EQ(contents(first), matrix);
}

TEST_F(Replacing, FormatsThatAreBuiltOnHdf5AreOtherKinds) {
  json_of({"filter", dataset<double>("in.h5", {1}), "--checkpoint", path("run.h5")});
  const std::string matlab = text_file(
      "m.h5", std::string("MATLAB 7.3 MAT-file").append(493, ' ') + contents(path("in.h5")));
  io::Writer netcdf(path("n.h5"), io::Writer::Mode::replace);
  netcdf.set_attribute("_NCProperties", "version=2");
  netcdf.commit();
  for (const std::string& file : {path("run.h5"), matlab, path("n.h5")}) {
    expect_kept(addition + Words{"--output"}, file);
    expect_kept({"demo", "--series"}, file);
  }
}

}  // namespace
}  // namespace pk::test
