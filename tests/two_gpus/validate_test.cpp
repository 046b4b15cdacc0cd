// scripts/validate, on a build folder of stand-ins that report any number of GPUs.
#include "workloads/program.hpp"

namespace pk::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Validate : public Command {
 protected:
  void SetUp() override {
    fs::create_directories(path("a build/bin"));
    stand_in("two_gpu_tests", R"(echo "ran $1")");
  }

  void stand_in(const std::string& name, const std::string& script) const {
    const std::string file = text_file("a build/bin/" + name, "#!/bin/sh\n" + script + "\n");
    fs::permissions(file, fs::perms::owner_all);
  }

  void command_with_gpus(int count, const std::string& more = "") const {
    stand_in("polykos",
             more + R"(echo '{"backend":"cuda","devices":)" + std::to_string(count) + "}'");
  }

  Outcome validate(const Words& more = {}) const {
    return run_program(
        VALIDATE,
        Words{"--quick", "--build-dir", path("a build"), "--report=" + path("report")} + more);
  }

  std::string report() const { return contents(path("report")); }
};

TEST_F(Validate, RunsTheRealDoctorAndScale) {
  fs::create_symlink(built_program("polykos"), path("a build/bin/polykos"));
  const Outcome outcome = validate();
  EXPECT_EQ(outcome.status, 0) << outcome.err << report();
  EXPECT_THAT(report(), AllOf(HasSubstr("PASSED"), HasSubstr("CPUs that this process may use"),
                              HasSubstr("passed      scale heat")));
  if (!has_gpu()) {
    EXPECT_THAT(outcome.out, HasSubstr("NO GPU was used"));
  }
}

TEST_F(Validate, TriesEveryRouteBetweenSeveralGpus) {
  command_with_gpus(4);
  EXPECT_EQ(validate().status, 0);
  EXPECT_THAT(report(), AllOf(HasSubstr("4 GPUs were used"), Not(HasSubstr("shows nothing"))));
  for (const std::string route : {"auto", "peer", "staged", "zero_copy"}) {
    EXPECT_THAT(report(), HasSubstr("ran --gtest_filter=TwoGpus/*/" + route));
  }
}

TEST_F(Validate, SaysThatOneGpuShowsNothingAboutSeveral) {
  command_with_gpus(1);
  const Outcome outcome = validate();
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, HasSubstr("Only ONE GPU"));
  EXPECT_THAT(report(), AllOf(HasSubstr("Only ONE GPU"),
                              HasSubstr("not run     the tests that need two physical GPUs")));
}

TEST_F(Validate, GoesOnAfterAFailureAndCallsNoSkipAPass) {
  command_with_gpus(2, "[ $1 != doctor ] || { echo broken >&2; exit 3; }\n");
  stand_in("two_gpu_tests", R"(case $1 in
    *peer) printf '[  SKIPPED ] A.b (1 ms)\n[  PASSED  ] 0 tests.\n' ;;
    *staged) exit 1 ;;
  esac)");
  EXPECT_EQ(validate().status, 1);
  EXPECT_THAT(report(),
              AllOf(HasSubstr("FAILED: 2 "), HasSubstr("FAILED      doctor (status 3)"),
                    HasSubstr("broken"), HasSubstr("not run     route peer"),
                    HasSubstr("FAILED      route staged"), HasSubstr("passed      route zero-copy"),
                    HasSubstr("passed      scale heat")));
}

TEST_F(Validate, LeavesAReportWhenItIsStopped) {
  command_with_gpus(2);
  stand_in("two_gpu_tests", "kill $PPID");
  EXPECT_EQ(validate().status, 143);
  EXPECT_THAT(report(), AllOf(HasSubstr("INTERRUPTED"), HasSubstr("passed      doctor")));
}

TEST_F(Validate, ReplacesNothingButAReport) {
  command_with_gpus(2);
  EXPECT_EQ(validate().status, 0);
  EXPECT_EQ(validate().status, 0);
  text_file("report", "my results");
  EXPECT_EQ(validate().status, 2);
  EXPECT_EQ(report(), "my results");
}

TEST_F(Validate, RefusesBadUsageInOneLine) {
  command_with_gpus(2);
  for (const Words& mistake : {Words{"--quik"},
                               {"--report"},
                               {"--report", path("no/report")},
                               {"--report", path("a build")},
                               {"--build-dir", path("nowhere")}}) {
    const Outcome outcome = validate(mistake);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr(mistake.back()));
    EXPECT_EQ(std::ranges::count(outcome.err, '\n'), 1) << outcome.err;
  }
  EXPECT_FALSE(fs::exists(path("report")));
  EXPECT_THAT(validate({"--help"}).out, HasSubstr("--no-build"));
}

}  // namespace
}  // namespace pk::test
