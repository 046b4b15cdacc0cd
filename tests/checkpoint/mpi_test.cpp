#include <fmt/format.h>

#include <cmath>
#include <csignal>
#include <random>
#include <thread>

#include "checkpoint/bytes.hpp"
#include "checkpoint/child.hpp"
#include "mpi/launch.hpp"

namespace pk::test {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using testing::HasSubstr;

class UnderMpi : public Command {
 protected:
  void SetUp() override { REQUIRE_MPI(); }

  Words workload(const std::string& name) const {
    std::vector<double> waves(name == "heat" ? 1200 * 20 : 1500);
    for (std::size_t k = 0; k < waves.size(); ++k)
      waves[k] = std::sin(0.7 * static_cast<double>(k));
    if (name == "heat") return {name, dataset("in.h5", waves, {1200, 20})};
    if (name == "filter") return {name, dataset("in.h5", waves), "--particles", "1500"};
    return {name, text_file("in.txt", "3\n2048\n1\n433\n3\n"), "--dim", "3", "--shifts", "2000"};
  }

  /// A launcher whose ranks start through this shell script, which finds its own file in $0.
  Words through(const std::string& script, int ranks,
                Transport transport = Transport::shared_memory) const {
    return launcher(ranks, transport) +
           Words{"sh", "-c", "own=$0$OMPI_COMM_WORLD_RANK$PMI_RANK; " + script, path("rank")};
  }
  Words noting_processes(int ranks) const { return through("echo $$ >$own; exec \"$@\"", ranks); }
  void send(int signal, int rank) const {
    const int process = std::stoi(contents(path(fmt::format("rank{}", rank))));
    ASSERT_GT(process, 1);
    kill(process, signal);
  }

  bool saves(Child& job) const {
    const std::string before = contents(path("run.h5"));
    return job.runs_until([&] { return contents(path("run.h5")) != before; });
  }

  Index saved_step() const {
    const Outcome refusal = run(workload("heat") + saving + Words{"--steps", "0"});
    EXPECT_THAT(refusal.err, testing::Not(HasSubstr("warning")));
    const std::string phrase = "already at step ";
    const std::size_t found = refusal.err.find(phrase);
    if (found == std::string::npos) throw std::runtime_error("no step in: " + refusal.err);
    return std::stoll(refusal.err.substr(found + phrase.size()));
  }

  static json digest(const Outcome& outcome) {
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return json::parse(outcome.out)["digest"];
  }

  /// Expects the checkpoint of `heat` to hold what an unbroken run has at its step.
  void expect_good_checkpoint() const {
    const Words words = workload("heat") + Words{"--steps", std::to_string(saved_step() + 1)};
    EXPECT_EQ(digest(run(words + saving)), digest(run(words + Words{"--json"})));
  }

  Words saving{"--checkpoint", path("run.h5"), "--checkpoint-every", "3", "--resume", "--json"};
  Words endless{"--steps", "2^50"};
};

TEST_F(UnderMpi, TheLibrarysTestsHoldOnThreeRanks) {
  const Outcome outcome =
      run_ranks(3, "checkpoint_tests", {"--gtest_filter=AcrossRanks.*", "--gtest_color=no"});
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("OK ] AcrossRanks.WhatOneRankMeetsIsThrownOnAll"));
}

TEST_F(UnderMpi, HeatGoesOnWithAnyRanksAndWritesTheSameFile) {
  const Words heat = workload("heat");
  int steps = 0;
  for (const int ranks : {3, 1, 4, 2}) {
    const Words words = heat + Words{"--steps", std::to_string(steps += 7)};
    const Words split{"--devices", ranks == 2 ? "2" : "1"};
    const Transport transport = ranks == 4 ? Transport::loopback_tcp : Transport::shared_memory;
    const Outcome outcome = ranks == 1
                                ? run(words + saving)
                                : run_ranks(ranks, "polykos", words + saving + split, transport);
    const Words alone{"--checkpoint", path("alone.h5"), "--resume", "--json"};
    EXPECT_EQ(digest(outcome), digest(run(words + alone)));
    EXPECT_EQ(std::ranges::count(outcome.err, '\n'), 1) << outcome.err;
    EXPECT_TRUE(contents(path("run.h5")) == contents(path("alone.h5")));
  }
  EXPECT_THAT(names_in(path("")),
              testing::ElementsAre("alone.h5", "alone.h5.prev", "in.h5", "run.h5", "run.h5.prev"));
}

TEST_F(UnderMpi, HeatGoesOnWithAnyGridAndWritesTheSameFiles) {
  const Words heat = workload("heat") + Words{"--output-every", "4", "--tolerance", "1e-9"};
  const Words alone{"--checkpoint", path("alone.h5"), "--resume", "--json"};
  int steps = 0;
  for (const auto& [ranks, grid] : {std::pair{4, "2x4"}, {3, "2x3"}, {2, "1x4"}}) {
    const Words words = heat + Words{"--steps", std::to_string(steps += 7)};
    const Outcome outcome = run_ranks(
        ranks, "polykos",
        words + saving + Words{"--output", path("out.h5"), "--devices", "2", "--grid", grid});
    const Outcome expected = run(words + alone + Words{"--output", path("expected.h5")});
    // The tolerance is out of reach.
    ASSERT_EQ(outcome.status, 1) << outcome.err;
    EXPECT_EQ(json::parse(outcome.out)["digest"], json::parse(expected.out)["digest"]);
    EXPECT_TRUE(contents(path("run.h5")) == contents(path("alone.h5")));
    for (const std::string name : {":/u", ":/frames/u"}) {
      EXPECT_TRUE(stored("out.h5" + name) == stored("expected.h5" + name)) << grid << name;
    }
  }
}

TEST_F(UnderMpi, ASignalToOneRankStopsAllAndOtherRanksFinishTheRun) {
  const std::string noting_statuses = "\"$@\" & echo $! >$own; wait $!; echo $? >$own.status";
  for (const auto& [name, signal] : {std::pair{"filter", SIGTERM}, {"lattice", SIGINT}}) {
    const Words words = workload(name);
    Child job(words + saving, {}, through(noting_statuses, 3));
    ASSERT_TRUE(saves(job)) << job.outcome().err;
    send(signal, signal == SIGTERM ? 2 : 1);
    EXPECT_THAT(job.outcome().err, HasSubstr("stopped by SIG"));
    for (const char* file : {"rank0.status", "rank1.status", "rank2.status"}) {
      EXPECT_EQ(contents(path(file)), fmt::format("{}\n", 128 + signal));
    }
    Child alone(words + saving);
    ASSERT_TRUE(saves(alone));
    alone.send(SIGTERM);
    EXPECT_EQ(alone.outcome().status, 128 + SIGTERM);
    const Outcome rest = run_ranks(2, "polykos", words + saving);
    EXPECT_THAT(rest.err, testing::MatchesRegex("polykos: note: resumed from [^\n]*\n"));
    EXPECT_EQ(digest(rest), digest(run(words + Words{"--json"})));
    for (const char* file : {"run.h5", "run.h5.prev"}) fs::remove(path(file));
  }
}

TEST_F(UnderMpi, TheLauncherPassesOnSigusr1AndTheStatus) {
  Child shell({}, {}, through("trap 'exit 7' USR1; touch $own; sleep 5 & wait", 1));
  ASSERT_TRUE(shell.runs_until([&] { return fs::exists(path("rank0")); }));
  shell.send(SIGUSR1);
  if (shell.outcome().status != 7) GTEST_SKIP() << "this mpirun passes no SIGUSR1, even to a shell";

  Child job(workload("heat") + saving + endless, {}, launcher(2));
  ASSERT_TRUE(saves(job)) << job.outcome().err;
  job.send(SIGUSR1);
  const Outcome outcome = job.outcome();
  EXPECT_EQ(outcome.status, 128 + SIGUSR1);
  EXPECT_THAT(outcome.err, HasSubstr(fmt::format("at step {};", saved_step())));
  expect_good_checkpoint();
}

TEST_F(UnderMpi, KillingARankLeavesTheLastCheckpointGood) {
  const Words words = workload("heat") + saving + endless;
  std::mt19937 random(8);
  Index step = 0;
  for (int round = 0; round < 10; ++round) {
    const int ranks = 2 + round % 2;
    Child job(words, {},
              Words{"env", "OMPI_MCA_odls_base_sigkill_timeout=0"} + noting_processes(ranks));
    ASSERT_TRUE(saves(job)) << job.outcome().err;
    std::this_thread::sleep_for(std::chrono::microseconds(random() % 30'000));
    send(SIGKILL, static_cast<int>(random() % ranks));
    EXPECT_EQ(job.outcome().status, has_mpich() ? SIGKILL : 128 + SIGKILL);
    const Index before = std::exchange(step, saved_step());
    EXPECT_GT(step, before);
  }
  expect_good_checkpoint();
}

// The limit falls in rank 1's rows. Shared memory would count against it, so this goes over TCP.
TEST_F(UnderMpi, ASizeLimitEndsTheJobWithOneMessage) {
  const Words heat = workload("heat") + saving;
  ASSERT_EQ(run(heat + Words{"--steps", "5"}).status, 0);
  const std::string saved = contents(path("run.h5")) + contents(path("run.h5.prev"));
  const Outcome outcome =
      Child(heat + endless, {}, through("ulimit -f 200; exec \"$@\"", 3, Transport::loopback_tcp))
          .outcome();
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err, HasSubstr(path("run.h5") + ": File too large"));
  // The other line says where it resumed.
  EXPECT_EQ(std::ranges::count(outcome.err, '\n'), 2) << outcome.err;
  EXPECT_TRUE(contents(path("run.h5")) + contents(path("run.h5.prev")) == saved);
}

TEST_F(UnderMpi, TheExampleRunsUnchanged) {
  const Outcome alone = run_program("example_resumable", {path("alone.h5")});
  for (const int ranks : {3, 2}) {
    const Outcome outcome = run_ranks(ranks, "example_resumable", {path("walk.h5")});
    EXPECT_EQ(outcome.status, 0);
    EXPECT_EQ(outcome.out, alone.out);
    EXPECT_THAT(outcome.err, HasSubstr(ranks == 3 ? "starting afresh" : "going back"));
    EXPECT_EQ(std::ranges::count(outcome.err, '\n'), 1) << outcome.err;
    fs::remove(path("walk.h5"));
  }
}

}  // namespace
}  // namespace pk::test
