#include <fmt/format.h>

#include <cmath>
#include <csignal>
#include <random>
#include <thread>

#include <polykos/io/sparse.hpp>

#include "checkpoint/bytes.hpp"
#include "checkpoint/child.hpp"
#include "support/matrices.hpp"

namespace pk::test {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using testing::HasSubstr;

std::vector<double> waves(Index count, double last) {
  std::vector<double> values(count);
  for (Index k = 0; k < count; ++k) values[k] = std::sin(0.7 * static_cast<double>(k));
  values.back() = last;
  return values;
}

/// Each workload, at a size that takes many saves.
class Resumed : public Command, public testing::WithParamInterface<std::string> {
 protected:
  static constexpr int system_count = 200;

  /// `last` is the last number of the input.
  Words workload(double last = 3) const {
    const std::string& name = GetParam();
    static const Index scale = has_gpu() ? 10 : 1;
    if (name == "filter") {
      return {name, dataset("in.h5", waves(1000 * scale, last)), "--particles", "1500"};
    }
    if (name == "heat") {
      return {name, dataset("in.h5", waves(150 * 90, last), {150, 90}), "--steps",
              std::to_string(2000 * scale + 1)};
    }
    if (name == "lattice") {
      const std::string rule = fmt::format("3\n2048\n1\n433\n{}\n", last);
      return {name,       text_file("in.h5", rule),   "--dim", "3",
              "--shifts", std::to_string(800 * scale)};
    }
    if (name == "solve") return {name, systems(last)};
    // The filter reaches back over several blocks, and the last block is short.
    const Index samples = 16'000 * scale + 1;
    return {name,      dataset("in.h5", waves(7 * samples, last), {7, samples}),
            "--taps",  dataset("taps.h5", waves(90, 1)),
            "--block", "32"};
  }

  // The first cannot be solved.
  std::string systems(double last) const {
    io::Writer writer(path("in.h5"), io::Writer::Mode::replace);
    for (int task = 0; task < system_count; ++task) {
      io::CsrMatrix matrix = tridiagonal(100 + task, 2.01);
      matrix.data.back() = last;
      if (task == 0) ++matrix.columns;
      io::write_csr(writer, fmt::format("s{}", task), matrix);
    }
    writer.commit();
    return path("in.h5");
  }

  Words saving() const {
    return {"--checkpoint", path("run.h5"), "--checkpoint-every", "3", "--resume", "--json"};
  }

  static Words split(std::size_t which) {
    const std::vector<Words> splits{{"--devices", "1"},
                                    {"--devices", "2", "--route", "zero-copy"},
                                    {"--devices", "3", "--balance", "5,0,2", "--route", "staged"},
                                    {"--devices", "4", "--balance", "measured"}};
    const Words threads{"--threads", std::to_string(1 + which % 3)};
    return splits[which % splits.size()] + (GetParam() == "channels" ? threads : Words{});
  }

  static int final_status() { return GetParam() == "solve" ? 1 : 0; }

  /// What a finished run printed and wrote, less what depends on the devices.
  json results(const Outcome& outcome, const std::string& output) const {
    EXPECT_EQ(outcome.status, final_status()) << outcome.err;
    const json printed = json::parse(outcome.out);
    json kept{{"digest", printed["digest"]}};
    for (const char* key : {"tasks", "steps", "residual", "log_likelihood", "integral"}) {
      if (printed.contains(key)) kept[key] = printed[key];
    }
    std::map<std::string, Words> datasets{{"filter", {"mean", "variance", "ess"}},
                                          {"heat", {"u"}},
                                          {"lattice", {"estimates"}},
                                          {"channels", {"filtered", "power"}}};
    for (int task = 1; task < system_count; ++task) {
      datasets["solve"].push_back(fmt::format("s{}/x", task));
    }
    for (const std::string& name : datasets[GetParam()]) {
      const std::vector<double> values = stored((output + ":/").append(name));
      kept[name] = std::hash<std::string_view>{}(
          {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(double)});
    }
    return kept;
  }

  json unbroken(const Words& words) const {
    return results(run(words + Words{"--json", "--output", path("whole.h5")}), "whole.h5");
  }

  json finished(const Words& words) const {
    return results(run(words + saving() + Words{"--output", path("out.h5")}), "out.h5");
  }

  /// Sends the signal some time after a run's first save. Nothing if the run finished first.
  /// Odd times also get the poorer kind of disk.
  std::optional<Outcome> interrupted(const Words& words, int signal, int microseconds = 0) const {
    const auto seal = [&] { return contents(path("run.h5")).substr(0, 64); };
    const std::string before = seal();
    Child child(words + saving(), {.has_unnamed_files = microseconds % 2 == 0});
    if (child.runs_until([&] { return seal() != before; })) {
      std::this_thread::sleep_for(std::chrono::microseconds(microseconds));
      child.send(signal);
    }
    const Outcome outcome = child.outcome();
    return outcome.out.find("digest") == std::string::npos ? std::optional(outcome) : std::nullopt;
  }

  Outcome interrupted_in_time(const Words& words, int signal) const {
    if (const auto outcome = interrupted(words, signal)) return *outcome;
    // On a slow disk the work can end before its first save does. Then signal at the start.
    remove_checkpoint();
    Child child(words + saving());
    child.runs_until([&] { return fs::exists(path("run.h5.lock")); });
    child.send(signal);
    return child.outcome();
  }

  void remove_checkpoint() const {
    for (const char* name : {"run.h5", "run.h5.prev", "run.h5.segments"}) fs::remove(path(name));
  }
};

INSTANTIATE_TEST_SUITE_P(, Resumed,
                         testing::Values("filter", "heat", "lattice", "channels", "solve"),
                         [](const auto& one) { return one.param; });

// Fifty in all.
TEST_P(Resumed, SurvivesTenKillsAtSeededMoments) {
  const Words words = workload();
  const json expected = unbroken(words);
  std::mt19937_64 random(GetParam().size() + GetParam().front());
  int kills = 0;
  for (int attempt = 0; kills < 10 && attempt < 100; ++attempt) {
    const Words spread = words + split(random());
    if (const auto outcome = interrupted(spread, SIGKILL, static_cast<int>(random() % 6000))) {
      ASSERT_EQ(outcome->status, -SIGKILL) << outcome->err;
      EXPECT_THAT(outcome->err, testing::Not(HasSubstr("going back")));
      ++kills;
    } else {
      EXPECT_EQ(finished(words), expected);
      remove_checkpoint();
    }
  }
  EXPECT_EQ(kills, 10);
  EXPECT_EQ(finished(words + split(random())), expected);
  for (const std::string& name : names_in(path("")))
    EXPECT_THAT(name, testing::MatchesRegex(".*\\.(h5|prev)"));
}

TEST_P(Resumed, SavesOnASchedulersSignals) {
  const Words words = workload();
  for (const int signal : {SIGTERM, SIGINT, SIGUSR1, SIGUSR2, SIGXCPU, SIGHUP}) {
    const Outcome outcome = interrupted_in_time(words + split(signal), signal);
    EXPECT_EQ(outcome.status, 128 + signal) << outcome.err;
    EXPECT_THAT(outcome.err, HasSubstr("saved in " + path("run.h5")));
    EXPECT_EQ(json::parse(outcome.out)["exit_status"], 128 + signal);
  }
  EXPECT_EQ(finished(words + split(0)), unbroken(words));
}

// This limit has passed before the work starts.
TEST_P(Resumed, StopsAtTheTimeLimitAndSaysWhereItResumes) {
  const Words words = workload();
  const Outcome stopped = run(words + saving() + Words{"--time-limit", "1ms"});
  ASSERT_EQ(stopped.status, 4) << stopped.err;
  const json object = json::parse(stopped.out);
  EXPECT_EQ(object["stopped_by"], "the time limit");
  const Outcome rest =
      run(words + saving() + Words{"--time-limit", "1d", "--output", path("out.h5")});
  EXPECT_THAT(rest.err,
              HasSubstr("resumed from " + path("run.h5") + " at step " + object["step"].dump()));
  EXPECT_EQ(json::parse(rest.out)["resumed_from"], object["step"]);
  EXPECT_EQ(results(rest, "out.h5"), unbroken(words));
}

TEST_P(Resumed, KeepsItsBitsWhileItReportsProgress) {
  const Words words = workload();
  const Outcome outcome =
      run(words + Words{"--progress-every", "1ms", "--json", "--output", path("out.h5")});
  EXPECT_EQ(results(outcome, "out.h5"), unbroken(words));
}

TEST_P(Resumed, FallsBackFromAFlippedByteAndStopsAtTwoDamagedFiles) {
  const Words words = workload();
  // Without an output, so that the segments stay.
  ASSERT_EQ(run(words + saving()).status, final_status());
  const std::string previous = contents(path("run.h5.prev"));
  const std::string newest = contents(path("run.h5"));
  overwrite(path("run.h5"), flipped(newest, newest.size() / 2));
  overwrite(path("run.h5.prev"), previous.substr(0, previous.size() - 1));
  expect_refusal(words + saving(), 2, {"cannot resume", "run.h5 is damaged", ".prev is damaged"});

  overwrite(path("run.h5.prev"), previous);
  const Outcome outcome = run(words + saving() + split(2) + Words{"--output", path("out.h5")});
  EXPECT_THAT(outcome.err, HasSubstr("going back to the previous checkpoint"));
  EXPECT_EQ(results(outcome, "out.h5"), unbroken(words));
}

TEST_P(Resumed, RefusesAnotherRunByName) {
  const Words words = workload();
  ASSERT_EQ(interrupted_in_time(words, SIGTERM).status, 128 + SIGTERM);
  const std::string saved = contents(path("run.h5"));
  const std::map<std::string, std::vector<Words>> changes{
      {"filter", {{"--seed", "4"}, {"--particles", "9"}, {"--param", "rho=0.5"}}},
      {"heat", {{"--output-every", "5"}}},
      {"lattice", {{"--seed", "4"}, {"--dim", "2"}, {"--integrand", "gaussian"}}},
      {"channels", {{"--block", "31"}, {"--taps", dataset("other.h5", waves(90, 2))}}},
      {"solve",
       {{"--rtol", "0.5"}, {"--method", "bicgstab"}, {"--rhs", text_file("b", "1\n2\n")}}}};
  for (const Words& change : changes.at(GetParam())) {
    const std::string name = change[0] == "--param" ? "rho" : change[0].substr(2);
    expect_refusal(words + change + saving(), 2, {"another run: " + name});
  }
  expect_refusal(workload(5) + saving(), 2, {"another run: input digest"});
  expect_refusal(words + Words{"--checkpoint", path("run.h5")}, 2, {"already exists", "--resume"});
  EXPECT_EQ(contents(path("run.h5")), saved);
}

TEST_P(Resumed, KeepsItsFilesUnderASizeLimit) {
  const Words words = workload();
  // Unlike a signal, a limit that has passed leaves work to do however fast the devices are.
  ASSERT_EQ(run(words + saving() + Words{"--time-limit", "1ms"}).status, 4);
  const std::string saved = contents(path("run.h5"));
  const Outcome outcome = Child(words + saving(), {.largest_file = 1000}).outcome();
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err, HasSubstr("cannot write " + path("run.h5")));
  EXPECT_THAT(outcome.err, HasSubstr("File too large"));
  EXPECT_EQ(contents(path("run.h5")), saved);
  EXPECT_EQ(finished(words), unbroken(words));
}

}  // namespace
}  // namespace pk::test
