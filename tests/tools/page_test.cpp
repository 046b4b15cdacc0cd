#include <gmock/gmock.h>
#include <unistd.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "command/explain/launch.hpp"
#include "command/html/page.hpp"
#include "support/files.hpp"
#include "tools/studies.hpp"

namespace pk::command {
namespace {

using diagnose::Cause;
using diagnose::StepEvent;
using nlohmann::json;
using testing::HasSubstr;

const std::string markup = R"(<script>document.title='x'</script>"><img src=x onerror=y>&lt;µ)";

std::string percent_decoded(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); at += text[at] == '%' ? 3 : 1) {
    plain += text[at] == '%'
                 ? static_cast<char>(std::stoi(std::string(text.substr(at + 1, 2)), nullptr, 16))
                 : text[at];
  }
  return plain;
}

class Page : public testing::Test {
 protected:
  void SetUp() override {
    if (run_program({{"sh", "-c", "command -v chromium"}, {}, Launch::captured}).status != 0) {
      GTEST_SKIP() << "chromium is not on the PATH";
    }
  }

  /// What inspector.html finds, in a browser that can resolve no host.
  json rendered(const std::string& html) const {
    std::ofstream(folder_ / "report.html") << html;
    std::filesystem::copy(INSPECTOR, folder_.path());
    std::vector<std::string> words{"chromium",
                                   "--headless",
                                   "--disable-gpu",
                                   "--disable-quic",
                                   "--no-first-run",
                                   "--disable-background-networking",
                                   "--disable-component-update",
                                   "--disable-sync",
                                   "--host-resolver-rules=MAP * ~NOTFOUND",
                                   "--log-level=3",
                                   "--allow-file-access-from-files",
                                   "--user-data-dir=" + (folder_ / "profile").string(),
                                   "--dump-dom",
                                   "file://" + (folder_ / "inspector.html").string()};
    if (geteuid() == 0) words.emplace_back("--no-sandbox");
    const std::string dom = run_program({words, {}, Launch::captured}).output;
    const std::size_t start = dom.find("<pre>") + 5;
    return json::parse(percent_decoded(dom.substr(start, dom.find("</pre>") - start)));
  }

  static void expect_bar(const json& bar, double start, double width) {
    EXPECT_NEAR(bar.at(0), start, 0.005);
    EXPECT_NEAR(bar.at(1), width, 0.005);
  }

  /// Four devices, with `markup` wherever a program's own words can be.
  static diagnose::Explanation awkward_run() {
    diagnose::Explanation run = test::explanation_of(4, 1, {{Cause::imbalance, 1}});
    run.verdict = "The verdict on " + markup;
    run.devices[3] = {markup, "slice", 1, 0.5, 0.3, 0.2};
    run.findings[0].evidence = "Kernel " + markup + std::string(300, 'x');
    run.findings[0].cuda_fix = "In CUDA, " + markup;
    run.notes = {markup};
    run.step = {
        0.01,
        50,
        {markup, "host"},
        {{0, StepEvent::kernel, markup, 0.002, 0.005}, {1, StepEvent::call, "wait", 0, 0.01}}};
    return run;
  }

 private:
  test::TemporaryFolder folder_;
};

TEST_F(Page, DrawsAStudyToScaleWithTheVerdictFirst) {
  Study study = test::study_of({{1, 4}, {2, 2}, {4, 2.5}});
  study.command = markup;
  study.notes = {markup};
  study.trials[0].explanation = test::explanation_of(1, 4, {});
  study.trials[2].explanation = awkward_run();
  study.trials[2].hardware = markup;
  for (Trial& trial : study.trials) trial.digests = {markup};

  const json page = rendered(scale_page(study));
  EXPECT_THAT(page["text"], testing::StartsWith("4 devices are 1.60 times as fast as 1, 40% of the "
                                                "ideal, with the same bits; the main cause of the "
                                                "loss is imbalance."));
  EXPECT_EQ(page["sections"],
            json({"speed-up", "time", "runs", "cause", "step", "findings", "notes"}));
  EXPECT_THAT(page["points"].get<std::vector<double>>(),
              testing::Pointwise(testing::DoubleNear(0.005), {0.0, 1.0 / 3, 0.2}));
  ASSERT_EQ(page["time"].size(), 5);
  expect_bar(page["time"][0][0], 0, 1);
  expect_bar(page["time"][4][1], 0.5, 0.25);
  expect_bar(page["time"][4][3], 0.9, 0.1);
  expect_bar(page["step"][0][0], 0.2, 0.5);
  expect_bar(page["step"][1][0], 0, 1);
  EXPECT_EQ(page["active"], 0);
  EXPECT_EQ(page["overflows"], false);
}

TEST_F(Page, KeepsAProgramsNamesAsText) {
  const json page = rendered(explain_page(awkward_run(), markup));
  EXPECT_THAT(page["text"], testing::StartsWith("The verdict on " + markup));
  EXPECT_THAT(page["text"], HasSubstr("Kernel " + markup));
  EXPECT_THAT(page["text"], HasSubstr("In CUDA, " + markup));
  EXPECT_EQ(page["titles"][0], markup + ": 5 ms");
  EXPECT_EQ(page["sections"], json({"speed-up", "time", "step", "findings", "notes"}));
  EXPECT_EQ(page["active"], 0);
  EXPECT_EQ(page["overflows"], false);
}

TEST_F(Page, GivesTheNetworkItsOwnBarForEachRank) {
  diagnose::Explanation run = test::explanation_of(2, 1, {{Cause::network, 1}});
  run.devices = {{"Big", "gpu", 1, 0, 0.5, 0, 0.5, 0}, {"Big", "gpu", 1, 0, 0, 0, 1, 1}};
  run.step = {1, 5, {"host"}, {{0, StepEvent::network, "messages", 0.25, 0.5}}};
  const json page = rendered(explain_page(run, "job"));
  expect_bar(page["time"][0][4], 0.75, 0.25);
  expect_bar(page["time"][1][4], 0.5, 0.5);
  expect_bar(page["step"][0][0], 0.25, 0.5);
  EXPECT_THAT(page["text"], HasSubstr("rank 1, device 1"));
}

TEST_F(Page, ShowsNoTimeForSimulatedDevices) {
  Study study = test::study_of({{1, 4.25}, {2, 2}});
  study.is_simulated = true;
  const json page = rendered(scale_page(study));
  EXPECT_THAT(page["text"], HasSubstr("the times mean nothing"));
  EXPECT_THAT(page["text"], testing::Not(HasSubstr("4.25")));
  EXPECT_EQ(page["sections"], json({"runs"}));
}

}  // namespace
}  // namespace pk::command
