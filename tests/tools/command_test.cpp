#include "workloads/program.hpp"

namespace pk::test {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using testing::HasSubstr;

class Scale : public Command {
 protected:
  static Words quick(const std::string& counts) {
    return {"scale", "--devices", counts, "--repeats", "1", "--warm-up", "0"};
  }
  static Words script(const std::string& text) { return {"--", "sh", "-c", text}; }

  static json study(const Words& arguments, int status = 0) {
    const Outcome outcome =
        run(Words{arguments[0], "--json"} + Words(arguments.begin() + 1, arguments.end()));
    EXPECT_EQ(outcome.status, status) << outcome.err;
    return json::parse(outcome.out);
  }

  /// Expects a refusal before the program has run.
  void expect_early(const Words& arguments, int status, const std::string& phrase) const {
    const Outcome outcome = run(arguments);
    EXPECT_EQ(outcome.status, status) << outcome.err;
    EXPECT_EQ(outcome.out, "");
    EXPECT_THAT(outcome.err, HasSubstr(phrase));
    EXPECT_EQ(std::ranges::count(outcome.err, '\n'), 1) << outcome.err;
  }

  static std::vector<double> ramp(int count, int copies = 1) {
    std::vector<double> values(count * copies);
    for (int index = 0; index < count * copies; ++index)
      values[index] = (index % count) * (index % count);
    return values;
  }

  /// Expects the second count of a weak study to run `doubled`.
  static void expect_growth(const Words& workload, const Words& doubled) {
    const json result = study(quick("1,2") + Words{"--weak", "--no-trace", "--"} + workload);
    EXPECT_EQ(result["runs"][0]["digest"], json_of(workload)["digest"]) << workload[0];
    EXPECT_EQ(result["runs"][1]["digest"], json_of(doubled)["digest"]) << workload[0];
    EXPECT_EQ(result["runs"][1]["same_bits"], true);
  }
};

TEST_F(Scale, ComparesAWorkloadsDigestsAndSaysWhatTheDevicesWere) {
  const json result = study(quick("1,2,4") + Words{"--", "add", "--size=1001"});
  ASSERT_EQ(result["runs"].size(), 3);
  EXPECT_EQ(result["same_bits"], true);
  EXPECT_EQ(result["simulated"], !has_gpu());
  const json& last = result["runs"][2];
  EXPECT_EQ(last["devices"], 4);
  EXPECT_EQ(last["digest"], json_of({"add", "--size", "1001"})["digest"]);
  EXPECT_EQ(last["speedup"].is_null(), !has_gpu());
  EXPECT_THAT(last["hardware"], testing::ContainsRegex("^4 (simulated|slices|devices)"));
  if (has_gpu()) return;
  const std::string text = run({"scale", "--", "polykos", "add", "--size", "9"}).out;
  EXPECT_THAT(text, HasSubstr("the times mean nothing"));
  EXPECT_THAT(text, testing::Not(HasSubstr("speed-up")));
}

TEST_F(Scale, GrowsEveryWorkloadForWeakScaling) {
  expect_growth({"add", "--size", "2^5"}, {"add", "--size", "64"});
  const std::string row = dataset("row.h5", ramp(12));
  const std::string long_row = dataset("long.h5", ramp(12, 2));
  expect_growth({"add", row, "--chunk", "5", row}, {"add", long_row, long_row});
  const Words filter{"filter", dataset<double>("y.h5", {0.1, -0.2}), "--param", "mu=0", "rho=0.5"};
  expect_growth(filter + Words{"--particles=300"}, filter + Words{"--particles=600"});
  const Words lattice{"lattice", text_file("rule.txt", "2\n64\n1\n27\n"), "--dim", "2"};
  expect_growth(lattice, lattice + Words{"--shifts", "64"});
  expect_growth(lattice + Words{"--points", "32"}, lattice + Words{"--points", "64"});
  const std::string two_rows = dataset("two.h5", ramp(12, 2), {2, 12});
  expect_growth({"channels", "--taps", row, row}, {"channels", "--taps", row, two_rows});
  expect_growth({"heat", dataset("u.h5", ramp(12), {3, 4}), "--steps", "3"},
                {"heat", dataset("uu.h5", ramp(12, 2), {6, 4}), "--steps", "3"});
  const std::string matrix = "%%MatrixMarket matrix coordinate real general\n1 1 1\n1 1 3\n";
  expect_growth({"solve", text_file("a.mtx", matrix)},
                {"solve", path("a.mtx"), text_file("b.mtx", matrix)});
}

TEST_F(Scale, TimesAProgramByItsOwnReportAfterTheWarmUp) {
  // Its nth run takes n * 12 / devices seconds.
  const json result =
      study(Words{"scale", "--devices", "1,2", "--warm-up", "2", "--repeats", "3", "--csv",
                  path("s.csv")} +
            script("f=" + path("runs-{devices}") + R"(; echo >>$f; n=$(wc -l <$f); echo noise $$
      echo "{\"seconds\": $((n * 12 / POLYKOS_DEVICES)), \"digest\": \"=1+1\"}")"));
  EXPECT_EQ(result["runs"][0]["samples"], json({36, 48, 60}));
  EXPECT_EQ(result["runs"][1]["seconds"], 24);
  EXPECT_EQ(result["runs"][1]["speedup"], 2);
  EXPECT_THAT(result["notes"].dump(), HasSubstr("did not say what its devices were"));
  EXPECT_THAT(contents(path("s.csv")),
              testing::StartsWith("devices,seconds,seconds_min,seconds_max,"));
  EXPECT_THAT(contents(path("s.csv")), HasSubstr("\n2,24.0,18.0,30.0,2.0,1.0,\"'=1+1\",true,"));
}

TEST_F(Scale, RunsAnUnchangedPolykosProgram) {
  const std::string program = built_program("example_first_program");
  const json result = study(quick("1,3") + Words{"--", program});
  EXPECT_EQ(result["same_bits"], true);
  EXPECT_EQ(result["simulated"], !has_gpu());
  EXPECT_THAT(result["runs"][1]["hardware"], testing::StartsWith("3 "));
  EXPECT_THAT(result["notes"].dump(), HasSubstr("start-up included"));
  EXPECT_THAT(result["notes"].dump(), HasSubstr("all that it printed was compared"));
}

TEST_F(Scale, ExitsWithOneWhereTheResultsDiffer) {
  for (const char* text :
       {R"(echo "{\"digest\": $((POLYKOS_DEVICES / 4))}")", "echo $((POLYKOS_DEVICES / 4))"}) {
    const json result = study(quick("1,2,4") + Words{"--report", path("r.html")} + script(text), 1);
    EXPECT_EQ(result["runs"][1]["same_bits"], true);
    EXPECT_EQ(result["runs"][2]["same_bits"], false);
    EXPECT_THAT(contents(path("r.html")), HasSubstr("<h1>The result on 4 devices differs"));
  }
  EXPECT_EQ(study(quick("1,2") + script("true"))["same_bits"], nullptr);
}

TEST_F(Scale, KeepsWhatItHadWhenARunFails) {
  const json result = study(quick("1,2,4") + script("[ {devices} != 4 ] || exit 7"), 3);
  EXPECT_EQ(result["runs"].size(), 2);
  EXPECT_THAT(result["notes"].dump(), HasSubstr("stopped at 4 devices"));

  text_file("r.html", "earlier");
  EXPECT_EQ(
      run(quick("1") + Words{"--report", path("r.html"), "--", "heat", path("no.h5"), "--steps=1"})
          .status,
      2);
  EXPECT_EQ(contents(path("r.html")), "earlier");
}

TEST_F(Scale, ShowsEachWarningOnceAndAllOtherErrorOutput) {
  const Outcome outcome =
      run(Words{"scale", "--devices", "1,2", "--repeats", "1"} +
          script("echo 'polykos: warning: slow' >&2; echo go >&2; printf 'Warning {devices}' >&2"));
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.err, "polykos: warning: slow\ngo\nWarning 1\ngo\ngo\ngo\nWarning 2\ngo\ngo\n");
}

TEST_F(Scale, ChecksItsFilesBeforeRunning) {
  const std::string input = dataset("in.h5", ramp(4));
  fs::create_hard_link(input, path("link"));
  fs::create_symlink("out.h5", path("dangling"));
  const Words add{"--", "add", input + ":/x", input, "--output=" + path("out.h5")};
  for (const char* option : {"--report", "--csv"}) {
    for (const char* name : {"link", "./out.h5", "dangling"}) {
      expect_early(Words{"scale", option, path(name)} + add, 2, "same file");
    }
    expect_early(Words{"scale", option, path("no/folder")} + add, 3, "no/folder");
    expect_early(Words{"scale", option, ""} + add, 2, "needs a file name");
  }
  expect_early(Words{"scale", "--csv", path("r"), "--report", path("r")} + add, 2, "same file");
  EXPECT_FALSE(fs::exists(path("out.h5")));
  EXPECT_EQ(stored("in.h5"), ramp(4));
}

TEST_F(Scale, RefusesBadUsageInOneLine) {
  const Words add{"--", "add", "--size", "9"};
  expect_early({"scale"}, 2, "after --");
  expect_early({"scale", "--", "no-such-program"}, 2, "no-such-program");
  for (const char* counts : {"0", "1,,2", "4097", "two", ""})
    expect_early(quick(counts) + add, 2, "--devices");
  expect_early(Words{"scale", "--repeats", "0"} + add, 2, "--repeats");
  expect_early(quick("2,3") + Words{"--weak"} + add, 2, "multiple of 2");
  expect_early(quick("1") + add + Words{"--devices=2"}, 2, "before --");
  expect_early(quick("1") + add + Words{"--checkpoint", path("c.h5")}, 2, "afresh");
}

class Surroundings : public Command {
 protected:
  /// The shell runs `script`, in which "$@" is the command.
  static Outcome under_shell(const std::string& script, const Words& arguments) {
    return run_program("polykos", arguments, {"sh", "-c", script, "sh"});
  }
};

TEST_F(Surroundings, AMissingTemporaryFolderIsNamed) {
  for (const Words& command : {Words{"demo"}, {"explain", "--", "true"}, {"scale", "--", "true"}}) {
    const Outcome outcome = run_program("polykos", command, {"TMPDIR=" + path("absent")});
    EXPECT_EQ(outcome.status, 3);
    EXPECT_THAT(outcome.err, testing::AllOf(HasSubstr(path("absent")), HasSubstr("set TMPDIR")));
  }
}

TEST_F(Surroundings, AFailureIsSeenThoughTheParentIgnoresItsChildren) {
  const std::string script = R"(exec env --ignore-signal=CHLD "$@")";
  EXPECT_EQ(under_shell(script, {"explain", "--", "sh", "-c", "exit 7"}).status, 7);
  EXPECT_THAT(under_shell(script, {"scale", "--", "sh", "-c", "exit 7"}).err,
              HasSubstr("ended with status 7"));
}

TEST_F(Surroundings, ALostTableIsAnError) {
  const Outcome outcome =
      under_shell(R"("$@" > /dev/full)", {"scale", "--devices", "1", "--", "true"});
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err, HasSubstr("standard output cannot be written"));
}

using Doctor = Command;

TEST_F(Doctor, SaysSoWithoutAGpuAndSucceeds) {
  const Outcome text = run_program("polykos", {"doctor"}, {"CUDA_VISIBLE_DEVICES="});
  EXPECT_EQ(text.status, 0);
  EXPECT_THAT(text.out, HasSubstr("no GPU"));
  const json result =
      json::parse(run_program("polykos", {"doctor", "--json"}, {"CUDA_VISIBLE_DEVICES="}).out);
  EXPECT_EQ(result["devices"], json::array());
  EXPECT_EQ(result["links"], json::array());
  EXPECT_EQ(result["findings"][0]["cause"], "no-gpu");
}

TEST_F(Doctor, MeasuresAGpuAndNoticesBlockingLaunches) {
  if (!has_gpu()) GTEST_SKIP() << "this build has no GPU to measure";
  const json result = json::parse(
      run_program("polykos", {"doctor", "--json", "--devices", "2"}, {"CUDA_LAUNCH_BLOCKING=1"})
          .out);
  EXPECT_GT(result["devices"][1]["pinned_to_device_gb_per_s"], 0);
  EXPECT_THAT(result["links"][0]["routes"].dump(), HasSubstr("staged"));
  EXPECT_EQ(result["launch_rates"][1]["threads"], 2);
  EXPECT_THAT(result["findings"].dump(), HasSubstr("launch-blocking"));
}

}  // namespace
}  // namespace pk::test
