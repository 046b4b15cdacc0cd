#include <fmt/format.h>
#include <fmt/ranges.h>

#include "command/scale/launcher.hpp"
#include "mpi/launch.hpp"

namespace pk::test {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::HasSubstr;

class ScaleRanks : public Command {
 protected:
  static Outcome study(const std::string& words, const Words& arguments) {
    return run(Words{"scale", "--repeats", "1", "--warm-up", "0", "--launcher", words} + arguments);
  }
  /// Two seconds on any number of "ranks", with `hardware` as its own description.
  static Words program(const std::string& hardware) {
    const char* text = R"(echo "{\"seconds\": 2, \"digest\": 1, \"hardware\": \"$0\",
        \"devices\": $((N * POLYKOS_DEVICES))}")";
    return {"--no-trace", "--", "sh", "-c", text, hardware};
  }
};

TEST(Launcher, IsSplitIntoWordsAndNeverExpanded) {
  EXPECT_EQ(command::Launcher(R"( run -n{}  'a b'"'c" d\ e "" $HOME;* {}x{} )").words_for(12),
            (Words{"run", "-n12", "a b'c", "d e", "", "$HOME;*", "12x12"}));
}

TEST_F(ScaleRanks, ComparesAWorkloadUnderMpirun) {
  REQUIRE_MPI();
  Words words = launcher(1);
  words.back() = "{}";
  const Outcome outcome =
      study(fmt::format("{}", fmt::join(words, " ")),
            {"--ranks", "1,2", "--devices", "2", "--json", "--csv", path("s.csv"), "--report",
             path("s.html"), "--", "add", "--size", "1001"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const json result = json::parse(outcome.out);
  EXPECT_EQ(result["same_bits"], true);
  const json& last = result["runs"].at(1);
  EXPECT_EQ(last["ranks"], 2);
  EXPECT_EQ(last["devices"], 4);
  EXPECT_EQ(last["digest"], json_of({"add", "--size", "1001"})["digest"]);
  EXPECT_THAT(last["hardware"], AllOf(testing::StartsWith("4 "), HasSubstr("2 MPI ranks")));
  EXPECT_EQ(last["ranks_share_gpu"], last["hardware"].dump().find("on 1 GPU") != std::string::npos);
  EXPECT_THAT(result["notes"].dump(), testing::Not(HasSubstr("Asked for")));
  EXPECT_THAT(contents(path("s.csv")), HasSubstr(",ranks,"));
  EXPECT_THAT(contents(path("s.html")), HasSubstr("<th>ranks</th>"));
}

TEST_F(ScaleRanks, TakesTheDevicesForRanksAndSaysWhenTheyShareAGpu) {
  const Words counts{"--devices", "1,4"};
  EXPECT_THAT(study("env N={}", counts + program("4 devices on 1 GPU (Big), in 4 MPI ranks")).out,
              AllOf(testing::StartsWith("4 ranks that share a GPU are 1.00 times as fast as 1,"),
                    HasSubstr("shared-gpu"), HasSubstr("does not predict several GPUs"),
                    testing::ContainsRegex("ranks +devices"), testing::Not(HasSubstr("Asked"))));
  EXPECT_THAT(study("env N={}", counts + program("4 devices on 4 GPUs (Big), in 4 MPI ranks")).out,
              testing::Not(HasSubstr("share")));
}

TEST_F(ScaleRanks, TellsALaunchersFailureFromAResultNotReached) {
  const Outcome outcome = study("false {}", {"--ranks", "2", "--", "add", "--size", "9"});
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err, HasSubstr("2 ranks ended with status 1"));
}

TEST_F(ScaleRanks, RefusesBadUsageInOneLine) {
  const auto expect = [&](const Words& options, const std::string& phrase) {
    const Outcome outcome = run(Words{"scale"} + options + Words{"--", "add", "--size", "9"});
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr(phrase));
    EXPECT_EQ(std::ranges::count(outcome.err, '\n'), 1) << outcome.err;
  };
  expect({"--ranks", "1,2"}, "--launcher");
  expect({"--launcher", "mpirun -np 2"}, "{}");
  expect({"--launcher", ""}, "{}");
  expect({"--launcher", "env 'N={}"}, "quote");
  expect({"--launcher", "no-such-launcher {}"}, "no-such-launcher");
  const Words good{"--launcher", "env N={}"};
  for (const char* ranks : {"0", "", "1,x"}) expect(good + Words{"--ranks", ranks}, "--ranks");
  expect(good + Words{"--ranks", "1,2", "--devices", "1,2"}, "one number");
  expect(good + Words{"--ranks", "2049", "--devices", "2"}, "4096");
}

}  // namespace
}  // namespace pk::test
