#include <fcntl.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "checkpoint/bytes.hpp"
#include "checkpoint/child.hpp"

namespace pk::test {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using testing::HasSubstr;

class Saving : public Command {
 protected:
  Saving() {
    std::vector<double> plate(9 * 8);
    std::fill_n(plate.begin(), 8, 100);
    heat = {"heat", dataset("plate.h5", plate, {9, 8})};
  }

  /// The digest, steps and residual.
  static json relaxed(const Words& words) {
    const Outcome outcome = run(words + Words{"--json"});
    EXPECT_LE(outcome.status, 1) << outcome.err;
    const json all = json::parse(outcome.out);
    return {all["digest"], all["steps"], all["residual"], outcome.status};
  }

  Words heat;
  Words resume{"--checkpoint", path("run.h5"), "--resume"};
};

TEST_F(Saving, HeatCarriesOnWithMoreSteps) {
  for (const Words& goal : {Words{}, Words{"--tolerance", "0.01"}}) {
    int devices = 0;
    // With the tolerance, it converges between 24 and 200.
    for (const char* steps : {"0", "7", "7", "24", "200", "201"}) {
      const Words words = heat + goal + Words{"--steps", steps};
      const Words how{"--checkpoint-every", "5", "--devices", std::to_string(1 + devices++ % 3)};
      EXPECT_EQ(relaxed(words + resume + how), relaxed(words)) << steps;
    }
    expect_refusal(heat + goal + resume + Words{"--steps", "6"}, 2, {"already at step", "6 steps"});
    fs::remove(path("run.h5"));
    fs::remove(path("run.h5.prev"));
  }
}

TEST_F(Saving, SaysWhenItStartsAfreshAndRefusesAnotherWorkload) {
  EXPECT_THAT(run(heat + resume + Words{"--steps", "1"}).err, HasSubstr("starting afresh"));
  expect_refusal(Words{"filter", dataset<double>("y.h5", {1, 2})} + resume, 2,
                 {"workload is heat there and filter here"});
}

TEST_F(Saving, RefusesOptionsThatMakeNoSense) {
  const Words words = heat + Words{"--steps", "1"};
  expect_refusal(words + Words{"--resume"}, 2, {"--resume needs --checkpoint"});
  expect_refusal(words + Words{"--checkpoint-every", "2"}, 2, {"needs --checkpoint"});
  expect_refusal(words + resume + Words{"--checkpoint-every", "0"}, 2, {"--checkpoint-every"});
  expect_refusal(words + Words{"--checkpoint", ""}, 2, {"needs a file name"});
}

TEST_F(Saving, RefusesASecondRunButNotADeadOne) {
  const Words endless = heat + resume + Words{"--steps", "2^50", "--checkpoint-every", "10"};
  for (const int signal : {SIGKILL, SIGTERM}) {
    const std::string before = contents(path("run.h5"));
    Child first(endless);
    ASSERT_TRUE(first.runs_until([&] { return contents(path("run.h5")) != before; }));
    const Outcome second = run(endless);
    EXPECT_EQ(second.status, 2);
    EXPECT_THAT(second.err, HasSubstr("in use by another run"));
    first.send(signal);
    EXPECT_EQ(first.outcome().status, signal == SIGKILL ? -SIGKILL : 128 + SIGTERM);
  }
}

TEST_F(Saving, WaitsForTheLockOfARunThatIsDying) {
  const int lock = open(path("run.h5.lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  ASSERT_EQ(flock(lock, LOCK_EX), 0);
  const int watch = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
  ASSERT_GE(inotify_add_watch(watch, path("run.h5.lock").c_str(), IN_CLOSE), 0);
  Child next(heat + resume + Words{"--steps", "3"});
  // It closes the file after each try that fails.
  char event[sizeof(inotify_event)];
  EXPECT_TRUE(next.runs_until([&] { return read(watch, event, sizeof event) > 0; }));
  close(lock);
  close(watch);
  EXPECT_EQ(next.outcome().status, 0);
}

TEST_F(Saving, KeepsEveryFileApartFromTheInputsAndTheOthers) {
  const Words words = heat + Words{"--steps", "1"};
  const std::string plate = contents(path("plate.h5"));
  fs::create_hard_link(path("plate.h5"), path("hard.h5"));
  fs::create_hard_link(path("plate.h5"), path("kept.prev"));
  fs::create_symlink("new.h5", path("soft.h5"));
  fs::create_directory_symlink(".", path("here"));
  const Words options{"--output", "--checkpoint", "--trace"};
  for (const std::string& option : options) {
    expect_refusal(words + Words{option, path("hard.h5")}, 2, {"same file as the input"});
    for (const std::string& other : options) {
      if (other == option) continue;
      expect_refusal(words + Words{option, path("soft.h5"), other, path("here/new.h5")}, 2,
                     {"same file as the"});
    }
  }
  expect_refusal(words + Words{"--checkpoint", path("kept")}, 2, {"same file as the input"});
  expect_refusal(words + resume + Words{"--output", path("run.h5.prev")}, 2, {"same file"});
  EXPECT_EQ(run_program("polykos", words, {"POLYKOS_TRACE=" + path("hard.h5")}).status, 2);
  EXPECT_EQ(contents(path("plate.h5")), plate);
}

// These runs would never end if they started to compute.
TEST_F(Saving, FindsAPathThatCannotBeWrittenFirst) {
  const Words endless = heat + Words{"--steps", "2^50"};
  fs::create_directory(path("folder"));
  for (const char* option : {"--output", "--checkpoint", "--trace"}) {
    expect_refusal(endless + Words{option, path("absent/x")}, 3, {path("absent/x"), "No such"});
    expect_refusal(endless + Words{option, path("folder")}, 3, {path("folder")});
  }
}

TEST_F(Saving, LeavesAReadOnlyFolderAsItWas) {
  const Words words = heat + resume + Words{"--steps", "2"};
  ASSERT_EQ(run(words).status, 0);
  const std::string saved = contents(path("run.h5"));
  fs::permissions(path(""), fs::perms::owner_write, fs::perm_options::remove);
  const Outcome outcome = Child(words + Words{"--steps", "3"}).outcome();
  fs::permissions(path(""), fs::perms::owner_write, fs::perm_options::add);
  if (outcome.status == 0 && geteuid() == 0) GTEST_SKIP() << "root cannot give up its rights here";
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err, HasSubstr(path("run.h5") + ": Permission denied"));
  EXPECT_EQ(contents(path("run.h5")), saved);
}

TEST_F(Saving, OnAPlainDiskTheNextWriterRemovesOnlyAKilledOnesFile) {
  const Disk plain{.has_unnamed_files = false, .has_hard_links = false};
  const Words output{"--output", path("out.h5")};
  const auto hidden_files = [&] {
    return std::ranges::count_if(names_in(path("")), [](auto& name) { return name[0] == '.'; });
  };
  {
    Child killed(heat + output + Words{"--steps", "2^50"}, plain);
    ASSERT_TRUE(killed.runs_until([&] { return hidden_files() == 1; }));
    EXPECT_EQ(Child(heat + output + Words{"--steps", "1"}, plain).outcome().status, 0);
  }
  EXPECT_EQ(hidden_files(), 1);
  for (const char* steps : {"1", "2"}) {
    EXPECT_EQ(Child(heat + output + resume + Words{"--steps", steps}, plain).outcome().status, 0);
  }
  EXPECT_THAT(names_in(path("")),
              testing::ElementsAre("out.h5", "plate.h5", "run.h5", "run.h5.prev"));
}

TEST_F(Saving, AFullDiskStopsTheRunAndLeavesTheEarlierFiles) {
  const Words words = heat + resume + Words{"--checkpoint-every", "4"};
  ASSERT_EQ(run(words + Words{"--steps", "8"}).status, 0);
  const std::string saved = contents(path("run.h5")) + contents(path("run.h5.prev"));
  const Outcome outcome = Child(words + Words{"--steps", "2^50"}, {.is_full = true}).outcome();
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err, HasSubstr(path("run.h5") + ": No space left on device"));
  EXPECT_EQ(contents(path("run.h5")) + contents(path("run.h5.prev")), saved);
}

TEST_F(Saving, KeepsTheSegmentsUntilTheOutputIsPublished) {
  const Words channels = Words{"channels", dataset("x.h5", std::vector(5000, 2.0)), "--taps",
                               dataset<double>("taps.h5", {1, 1})} +
                         resume + Words{"--json"};
  ASSERT_EQ(run(channels).status, 0);
  const Words publishing = channels + Words{"--output", path("out.h5")};
  EXPECT_EQ(Child(publishing, {.largest_file = 20'000}).outcome().status, 3);
  EXPECT_EQ(json::parse(run(publishing).out)["batches"], 0);
  EXPECT_EQ(stored("out.h5:/filtered").back(), 4);
  EXPECT_FALSE(fs::exists(path("run.h5.segments")));
  const Outcome again = run(publishing);
  EXPECT_EQ(again.status, 0);
  EXPECT_THAT(again.err, HasSubstr("had finished"));
}

TEST_F(Saving, TheExampleGoesOnFromItsCheckpoint) {
  const Outcome first = run_program("example_resumable", {path("walk.h5"), "--devices", "2"});
  ASSERT_EQ(first.status, 0) << first.err;
  // Four standard errors of the mean of 10^4 squares.
  EXPECT_NEAR(std::stod(first.out), 400, 23);
  fs::remove(path("walk.h5"));
  const Outcome second = run_program("example_resumable", {path("walk.h5"), "--devices", "3"});
  EXPECT_THAT(second.err, HasSubstr("going back"));
  EXPECT_EQ(second.out, first.out);
}

TEST_F(Saving, TheExampleWithFramesWritesItsLastOnesAgain) {
  ASSERT_EQ(run_program("example_frames", {path("frames.h5")}).status, 0);
  const std::vector<double> frames = stored("frames.h5:/frames/x");
  EXPECT_EQ(frames.size(), 20 * 1000);
  fs::remove(path("frames.h5.checkpoint"));
  EXPECT_THAT(run_program("example_frames", {path("frames.h5"), "--devices", "3"}).err,
              HasSubstr("going back"));
  EXPECT_EQ(stored("frames.h5:/frames/x"), frames);
}

}  // namespace
}  // namespace pk::test
