#include "support/sanitizer.hpp"
#include "workloads/program.hpp"

namespace pk::test {
namespace {

using Messages = Command;

TEST_F(Messages, ANameCannotSteerTheTerminalOrSpoilAReport) {
  // CSI, a right-to-left override, and e acute in Latin-1.
  const std::string name = std::string("a\xC2\x9B") + "b\xE2\x80" + "\xAE" + "c\xE9";
  const std::string shown = R"(a\u009bb\u202ec\xe9)";
  const std::string matrix =
      text_file(name + ".mtx", "%%MatrixMarket matrix array real general\n1 1\n2\n");
  const Words solve{"--", built_program("polykos"), "solve", matrix};
  const Words page{"--report", path("page.html")};
  for (const Words& words : {Words{"solve", matrix}, Words{"heat", path(name), "--steps", "1"},
                             Words{"scale", "--devices", "1", "--repeats", "1"} + page + solve,
                             Words{"explain"} + page + solve}) {
    const Outcome outcome = run(words);
    EXPECT_THAT(outcome.out + outcome.err, testing::HasSubstr(shown)) << words[0];
    const std::string all = outcome.out + outcome.err + contents(path("page.html"));
    EXPECT_EQ(all.find_first_of("\x9B\xAE\xE9"), all.npos) << words[0];
  }
  EXPECT_THAT(contents(path("page.html")), testing::HasSubstr(shown));
  // The parser refuses what is not UTF-8.
  EXPECT_EQ(json_of({"solve", matrix})["converged"], 1);
}

TEST_F(Messages, AThreadThatCannotStartIsNamedWithTheLimits) {
  if (has_gpu()) GTEST_SKIP() << "CUDA does not start under a limit on address space";
  SKIP_IF_MEMORY_IS_SANITIZED();
  const Words limited{"OMP_NUM_THREADS=1", "sh", "-c",
                      R"(ulimit -s 262144; ulimit -v 2097152; exec "$0" "$@")"};
  const std::string matrix =
      text_file("a.mtx", "%%MatrixMarket matrix array real general\n1 1\n2\n");
  for (const Words& words : {Words{"solve", matrix, "--devices", "64"},
                             Words{"channels", dataset("x.h5", std::vector(64 * 50, 1.0), {64, 50}),
                                   "--taps", dataset<double>("taps.h5", {1}), "--threads", "64"}}) {
    const Outcome outcome = run_program("polykos", words, limited);
    EXPECT_EQ(outcome.status, 3);
    EXPECT_THAT(outcome.err, testing::ContainsRegex("cannot start a thread for .*ulimit"));
  }
}

}  // namespace
}  // namespace pk::test
