// channels and solve, whose ranks work at their own pace and send their results to rank 0.
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <complex>
#include <csignal>
#include <fstream>
#include <future>

#include "workloads/ranks.hpp"

namespace pk::test {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using namespace std::chrono_literals;

/// False if the job ended before the condition held.
bool runs_until(const std::future<Outcome>& job, const std::function<bool()>& condition) {
  while (!condition()) {
    if (job.wait_for(1ms) == std::future_status::ready) return false;
  }
  return true;
}

Index growth(const char* key, const Outcome& from, const Outcome& to) {
  return json::parse(to.out)[key].get<Index>() - json::parse(from.out)[key].get<Index>();
}

class Stopping : public OnRanks, public testing::WithParamInterface<std::string> {
 protected:
  /// Signals one rank as soon as the job has added a result to its checkpoint.
  Outcome signalled(const Words& words, int ranks, int rank, int signal) const {
    const auto saved_bytes = [&] {
      std::error_code missing;
      const auto bytes = fs::file_size(path("run.h5.segments"), missing);
      return missing ? 0 : bytes;
    };
    const auto before = saved_bytes();
    const Words noting_pid{"sh", "-c", R"(echo $$ > "$0$OMPI_COMM_WORLD_RANK$PMI_RANK"; exec "$@")",
                           path("pid")};
    auto job = std::async(std::launch::async, [&] {
      return run_program("polykos", words, launcher(ranks) + noting_pid);
    });
    pid_t process = 0;
    if (runs_until(job, [&] { return saved_bytes() > before; }) &&
        std::ifstream(path(fmt::format("pid{}", rank))) >> process) {
      kill(process, signal);
    }
    return job.get();
  }
};

INSTANTIATE_TEST_SUITE_P(Ranks, Stopping, testing::Values("channels", "solve"),
                         [](const auto& one) { return one.param; });

TEST_P(Stopping, OnASignalToAnyRankSavesForAnyOtherCount) {
  const Words words = reporting();
  const Words workload = GetParam() == "solve"
                             ? Words{"solve", systems(has_gpu() ? 3000 : 400, 300)}
                             : channels(7, has_gpu() ? 120'001 : 60'001);
  const json expected = results(GetParam(), run(workload + words));
  const Words saving =
      workload + words +
      Words{"--checkpoint", path("run.h5"), "--checkpoint-every", "16", "--resume"};
  struct Stop {
    int ranks;
    int rank;
    int signal;
  };
  for (const auto [ranks, rank, signal] : {Stop{3, 2, SIGTERM}, {2, 0, SIGUSR1}, {4, 1, SIGINT}}) {
    const Outcome outcome = signalled(saving, ranks, rank, signal);
    ASSERT_EQ(outcome.status, 128 + signal) << outcome.err;
    EXPECT_THAT(outcome.err, testing::HasSubstr("saved in " + path("run.h5")));
    EXPECT_FALSE(fs::exists(path("out.h5")));
  }

  const Words files{"run.h5", "run.h5.segments"};
  for (const std::string& file : files) fs::copy_file(path(file), path("kept " + file));
  EXPECT_EQ(results(GetParam(), run(saving)), expected);
  fs::remove(path("run.h5.prev"));
  for (const std::string& file : files) fs::rename(path("kept " + file), path(file));
  const Outcome last = run_ranks(3, "polykos", saving, Transport::loopback_tcp);
  EXPECT_THAT(last.err, testing::Not(testing::HasSubstr("afresh")));
  EXPECT_EQ(results(GetParam(), last), expected);
}

TEST_F(OnRanks, AWriteThatFailsOnRankZeroEndsTheOthersWork) {
  // Shared memory needs files too, so the ranks talk over TCP.
  const Words limited{"sh", "-c", R"(ulimit -f 100; exec "$@")", "sh"};
  const Outcome outcome = run_program("polykos", Words{"solve", systems(200, 300)} + reporting(),
                                      launcher(3, Transport::loopback_tcp) + limited);
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err, testing::HasSubstr("File too large"));
  EXPECT_EQ(std::ranges::count(outcome.err, '\n'), 1) << outcome.err;
  EXPECT_FALSE(fs::exists(path("out.h5")));
}

TEST_F(OnRanks, TheFarmKeepsItsPromises) {
  const Outcome outcome =
      run_ranks(3, "thread_tests", {"--gtest_filter=FarmOnRanks.*", "--gtest_color=no"});
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  EXPECT_THAT(outcome.out, testing::HasSubstr("[  PASSED  ] 5 tests"));
}

// A pipe holds up the rank that reads it, and can be read only once. So with three ranks held up,
// the job ends only if the fourth takes all the other systems.
TEST_F(OnRanks, SolveGivesTasksToTheFreeRankAndSendsSixMessagesForEach) {
  constexpr int ranks = 4;
  constexpr int count = 12;
  constexpr int rows = 2;
  const std::string matrix = "%%MatrixMarket matrix coordinate real general\n2 2 2\n1 1 4\n2 2 3\n";
  Words pipes;
  for (int task = 0; task < count; ++task) {
    ASSERT_EQ(mkfifo(pipes.emplace_back(path(fmt::format("s{}.mtx", task))).c_str(), 0600), 0);
  }
  auto job = std::async(std::launch::async, [&] {
    return run_ranks(ranks, "polykos", Words{"solve", "--json"} + pipes);
  });
  for (int turn = 0; turn < count; ++turn) {
    const std::string& pipe = pipes[(ranks - 1 + turn) % count];
    int file = -1;
    if (!runs_until(job, [&] { return (file = open(pipe.c_str(), O_WRONLY | O_NONBLOCK)) >= 0; })) {
      break;
    }
    EXPECT_EQ(write(file, matrix.data(), matrix.size()), std::ssize(matrix));
    close(file);
  }
  const Outcome many = job.get();
  ASSERT_EQ(many.status, 0) << many.err;
  EXPECT_EQ(json::parse(many.out)["converged"], count);

  const Outcome one = run_ranks(ranks, "polykos", {"solve", "--json", text_file("a.mtx", matrix)});
  const Index messages = growth("messages", one, many);
  const Index for_file_names = (count - 1) * ranks * (ranks - 1);
  // On a GPU each rank has several loaders, so rank 0 may have taken everything.
  EXPECT_TRUE(messages > 0 || has_gpu());
  EXPECT_EQ(messages % 6, 0);
  EXPECT_EQ(growth("message_bytes", one, many) - for_file_names, messages / 6 * (232 + 8 * rows));
}

TEST_F(OnRanks, SolveSpreadsOneLargeSystemAndShipsSeveralColumns) {
  for (const auto& [count, rows] : {std::pair{1, 9000}, std::pair{40, 50}}) {
    io::Writer writer(path("alike.h5"), io::Writer::Mode::replace);
    for (int task = 0; task < count; ++task) {
      io::write_csr(writer, fmt::format("s{}", task), tridiagonal(rows, 3 + task));
    }
    writer.commit();
    const Words words = Words{"solve", path("alike.h5"), "--method", "gmres"} +
                        Words{"--rhs", dataset("b.h5", waves(2 * rows), {rows, 2})} + reporting();
    const json alone = results("solve", run(words));
    const Outcome many = run_ranks(3, "polykos", words);
    EXPECT_EQ(json::parse(many.out)["spread"], count == 1 ? 1 : 0);
    EXPECT_EQ(results("solve", many), alone);
  }
}

TEST_F(OnRanks, ChannelsSharesOutComplexColumnsWithTheirTaps) {
  std::vector<std::complex<double>> samples;
  for (const double angle : waves(300 * 5)) samples.push_back(std::polar(2.0, angle));
  const Words job{"channels",    dataset("signal.h5", samples, {300, 5}),
                  "--time-axis", "0",
                  "--block",     "32",
                  "--taps",      dataset("taps.h5", waves(40 * 5), {40, 5}),
                  "--output",    path("out.h5")};
  const nlohmann::json alone = json_of(job);
  const auto filtered = stored<std::complex<double>>("out.h5:/filtered");
  const Outcome shared =
      run_ranks(2, "polykos", job + Words{"--json", "--checkpoint", path("run.h5")});
  ASSERT_EQ(shared.status, 0) << shared.err;
  EXPECT_EQ(nlohmann::json::parse(shared.out)["digest"], alone["digest"]);
  EXPECT_EQ(stored<std::complex<double>>("out.h5:/filtered"), filtered);
}

TEST_F(OnRanks, ChannelsSendsFourMessagesATileAndNoValues) {
  const auto run_on = [&](Index count, Index samples, const Words& more) {
    return run_ranks(2, "polykos", channels(count, samples) + Words{"--json"} + more);
  };
  // Each thread's channel is one tile, of ten blocks. Rank 1 has one channel, and then three.
  const Outcome two = run_on(2, 320, {});
  const Outcome six = run_on(6, 320, {"--threads", "3"});
  const Words keeping{"--threads", "3", "--output", path("out.h5"), "--checkpoint"};
  const Outcome kept = run_on(6, 320, keeping + Words{path("a.h5")});
  const Outcome longer = run_on(6, 3200, keeping + Words{path("b.h5")});
  EXPECT_EQ(growth("messages", two, six), 2 * 4);
  EXPECT_EQ(growth("message_bytes", two, six), 2 * 88);
  EXPECT_EQ(growth("message_bytes", kept, longer), 0);
}

TEST_F(OnRanks, SolveWritesLargeSolutionsWhereTheyAreFound) {
  constexpr int count = 40;
  constexpr int rows = 600;
  const Words words = Words{"solve", systems(count, rows)} + reporting();
  const json expected = results("solve", run(words));
  const Words saving{"--checkpoint", path("run.h5"), "--checkpoint-every", "3", "--resume"};
  const Outcome many = run_ranks(3, "polykos", words);
  EXPECT_LT(json::parse(many.out)["message_bytes"], count * rows);
  EXPECT_EQ(results("solve", many), expected);

  // Without an output the segments stay, and one process then writes it from them alone.
  const Outcome saved = run_ranks(3, "polykos", Words{"solve", words[1], "--json"} + saving);
  EXPECT_LT(json::parse(saved.out)["message_bytes"], 2 * count * rows);
  const Outcome rest = run(words + saving);
  EXPECT_EQ(json::parse(rest.out)["resumed_from"], expected["converged"]);
  EXPECT_EQ(results("solve", rest), expected);
}

}  // namespace
}  // namespace pk::test
