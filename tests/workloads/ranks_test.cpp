#include "workloads/ranks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <regex>

#include "support/sanitizer.hpp"

namespace pk::test {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using testing::HasSubstr;

const Words workload_names{"filter", "add", "lattice", "heat", "channels", "solve"};

class Workloads : public OnRanks, public testing::WithParamInterface<std::string> {
 protected:
  /// The second word is an input.
  Words workload() const {
    const std::string& name = GetParam();
    if (name == "filter") return {name, dataset("in.h5", waves(20)), "--particles", "5003"};
    if (name == "add") {
      // Ranks meet within a row, and the last chunk is short.
      return {name, dataset("a.h5", waves(301 * 37), {301, 37}),
              dataset("b.h5", waves(301 * 37, 0.3), {301, 37}), "--chunk", "5000"};
    }
    if (name == "lattice") {
      return {name, text_file("rule.txt", "3\n8192\n1\n433\n229\n"), "--dim", "3", "--shifts", "5"};
    }
    if (name == "heat") {
      return {name, dataset("in.h5", waves(1100 * 9), {1100, 9}), "--steps", "25", "--tolerance",
              "0.1"};
    }
    if (name == "channels") return channels(7, 1001) + Words{"--threads", "2"};
    return {name, systems(30, 40)};
  }
};

INSTANTIATE_TEST_SUITE_P(Ranks, Workloads, testing::ValuesIn(workload_names),
                         [](const auto& one) { return one.param; });

// Between them, any four neighbours in `workload_names` try each count of ranks and devices on each
// transport.
TEST_P(Workloads, GiveTheResultsOfOneProcess) {
  const Words words = workload() + reporting();
  const Outcome alone = run(words);
  EXPECT_FALSE(json::parse(alone.out).contains("ranks"));
  const json expected = results(GetParam(), alone);
  for (int ranks = 1; ranks <= 4; ++ranks) {
    const auto turn =
        std::ranges::find(workload_names, GetParam()) - workload_names.begin() + ranks;
    const int devices = turn % 2 == 0 ? 1 : 2;
    const Transport transport = turn % 4 < 2 ? Transport::shared_memory : Transport::loopback_tcp;
    SCOPED_TRACE(fmt::format("{} ranks of {} devices", ranks, devices));
    const Outcome outcome =
        run_ranks(ranks, "polykos", words + Words{"--devices", std::to_string(devices)}, transport);
    EXPECT_EQ(outcome.err, alone.err);
    EXPECT_EQ(results(GetParam(), outcome), expected);
    const json printed = json::parse(outcome.out);
    EXPECT_EQ(printed["devices"], ranks * devices);
    EXPECT_EQ(printed.value("ranks", 1), ranks);
    EXPECT_EQ(printed.value("messages", 0) > 0, ranks > 1);
  }
}

TEST_P(Workloads, LetARankHaveNoShare) {
  const Words words = workload() + reporting();
  const json expected = results(GetParam(), run(words));
  const Words uneven{"--devices", "1", "--balance", "0,5,2"};
  EXPECT_EQ(results(GetParam(), run_ranks(3, "polykos", words + uneven)), expected);
}

TEST_P(Workloads, TakeEqualCopiesOfAnInputAndRefuseOthers) {
  const Words words = workload() + reporting();
  Words copied = words;
  copied[1] = path("copy" + fs::path(words[1]).extension().native());
  fs::copy_file(words[1], copied[1]);
  const json expected = results(GetParam(), run(words));
  EXPECT_EQ(results(GetParam(), run_pair(words, copied)), expected);

  if (GetParam() == "lattice") {
    text_file("copy.txt", "3\n8192\n1\n433\n231\n");
  } else {
    const std::string name = GetParam() == "solve" ? "/s29/data" : "/x";
    const std::vector<Index> shape = io::Reader(copied[1] + ":" + name).shape();
    std::vector<double> values = io::Reader(copied[1] + ":" + name).read_all<double>();
    values.back() += 1;
    io::Writer writer(copied[1], io::Writer::Mode::update);
    writer.create<double>(name, shape);
    writer.write_rows<double>(name, 0, values);
    writer.commit();
  }
  const Outcome outcome = run_pair(words, copied);
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("the ranks differ in " +
                                     (GetParam() == "solve" ? "the matrix s29" : words[1])));
  EXPECT_EQ(std::ranges::count(outcome.err, '\n'), 1) << outcome.err;
  EXPECT_FALSE(fs::exists(path("out.h5")));
}

TEST_F(OnRanks, MustAgreeOnTheCommandItsOptionsAndEveryInput) {
  const auto expect_difference = [](const Words& first, const Words& second,
                                    const std::string& in) {
    const Outcome outcome = run_pair(first, second);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, testing::ContainsRegex("the ranks differ in [^ ]*" + in));
  };
  const std::string four = dataset("four.h5", waves(4));
  const std::string other = dataset("other.h5", waves(4, 0.3));
  const Words filter{"filter", four, "--particles", "99"};
  expect_difference(filter, {"add", "--size", "9"}, "the command");
  expect_difference(filter, filter + Words{"--seed", "1"}, "--seed");
  expect_difference(filter + Words{"--param", "mu=1"}, filter + Words{"--param", "mu=2"},
                    "--param");
  expect_difference(filter, filter + Words{"--checkpoint", path("run.h5")}, "--checkpoint");
  expect_difference({"add", four, four}, {"add", four, other}, "four.h5");
  for (const Words& job : {Words{"channels", dataset("x.h5", waves(9)), "--taps"},
                           Words{"solve", systems(1, 4), "--rhs"}}) {
    expect_difference(job + Words{four}, job + Words{other}, "four.h5");
  }
  expect_difference({"heat", dataset("wide.h5", waves(12), {3, 4}), "--steps", "1"},
                    {"heat", dataset("tall.h5", waves(12), {4, 3}), "--steps", "1"}, "wide.h5");
  EXPECT_EQ(run_pair(filter, filter + Words{"--devices", "2"}).status, 0);
}

// As under another MPI's launcher, the process is alone in its world.
TEST_F(OnRanks, ALauncherThatMpiDoesNotKnowIsRefused) {
  if (has_mpich()) GTEST_SKIP() << "needs an MPI that does not read PMI_SIZE itself";
  for (const std::string variable : {"PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    const Outcome outcome =
        run_program("polykos", {"add", "--size", "9", "--output", path("out.h5")},
                    launcher(1) + Words{"env", "-u", "OMPI_COMM_WORLD_SIZE", variable + "=4"});
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr("started 4 processes (" + variable));
    EXPECT_FALSE(fs::exists(path("out.h5")));
  }
}

TEST_F(OnRanks, AnMpiWithoutThreadsIsRefused) {
  SKIP_IF_MEMORY_IS_SANITIZED();
  const Outcome outcome = run_program(
      "polykos", {"add", "--size", "9"},
      launcher(2) + Words{"env", "LD_PRELOAD=" + built_program("libmpi_without_threads.so")});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("does not provide MPI_THREAD_SERIALIZED"));
}

// A failure takes seconds to end a job, so one workload stands for those that read alike.
class Lacking : public Workloads {};

INSTANTIATE_TEST_SUITE_P(Ranks, Lacking, testing::Values("heat", "solve"),
                         [](const auto& one) { return one.param; });

TEST_P(Lacking, AnInputOnOneRankEndsTheJobWithItsMessage) {
  const Words words = workload() + reporting();
  Words lacking = words;
  lacking[1] = path("missing.h5");
  const Outcome outcome = run_pair(words, lacking);
  EXPECT_EQ(outcome.status, 2);
  EXPECT_EQ(json::parse(outcome.out)["exit_status"], 2);
  EXPECT_THAT(outcome.err, testing::StartsWith("polykos: error: rank 1: "));
  EXPECT_THAT(outcome.err, HasSubstr("missing.h5"));
  EXPECT_EQ(std::ranges::count(outcome.err, '\n'), 1) << outcome.err;
  EXPECT_FALSE(fs::exists(path("out.h5")));
}

TEST_F(OnRanks, ABadOutputPathIsFoundBeforeComputing) {
  const Outcome outcome =
      run_ranks(2, "polykos", {"add", "--size", "2^50", "--output", path("no/such/folder/out.h5")});
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err, HasSubstr("no/such/folder"));
  EXPECT_EQ(std::ranges::count(outcome.err, '\n'), 1) << outcome.err;
}

TEST_F(OnRanks, ASampleThatOneRankRefusesEndsTheJob) {
  std::vector<std::int64_t> samples(4 * 100, 1);
  samples.back() = (std::int64_t{1} << 60) + 1;
  const Outcome outcome = run_ranks(2, "polykos",
                                    Words{"channels", dataset("in.h5", samples, {4, 100}), "--taps",
                                          dataset("taps.h5", waves(3))} +
                                        reporting());
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, testing::ContainsRegex("rank 1: .* at sample 99 of channel 3"));
  EXPECT_FALSE(fs::exists(path("out.h5")));
}

TEST_F(OnRanks, GeneratedOperandsFollowAMeasuredBalance) {
  const Words words{"add", "--size", "100003", "--chunk", "30000", "--json"};
  const Outcome outcome = run_ranks(3, "polykos", words + Words{"--balance", "measured"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(json::parse(outcome.out)["digest"], json_of(words)["digest"]);
}

TEST_F(OnRanks, ASweepHasTheSameSizesOnEveryRank) {
  if (!has_gpu()) GTEST_SKIP() << "simulated devices give no timing";
  const Words words{"add", "--sweep", "--size", "2^22", "--json"};
  const Outcome outcome = run_ranks(2, "polykos", words);
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(json::parse(outcome.out)["sweep"].size(), 3);
  EXPECT_EQ(json::parse(outcome.out)["digest"], json::parse(run(words).out)["digest"]);
}

TEST_F(OnRanks, ASweepOfSimulatedDevicesIsRefusedOnce) {
  if (has_gpu()) GTEST_SKIP() << "needs a host build";
  const Outcome outcome = run_ranks(3, "polykos", {"add", "--sweep"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(outcome.err, HasSubstr("--sweep times GPUs"));
  EXPECT_EQ(std::ranges::count(outcome.err, '\n'), 1) << outcome.err;
}

std::string untimed(const std::string& printed) {
  return std::regex_replace(printed, std::regex(R"("seconds": [^,]*)"), "");
}

TEST_F(OnRanks, EveryExamplePrintsTheSame) {
  const std::string matrix = text_file("a.mtx",
                                       "%%MatrixMarket matrix coordinate real symmetric\n3 3 5\n1 "
                                       "1 4\n2 1 1\n2 2 3\n3 2 1\n3 3 5\n");
  const std::string prefix = "example_";
  int count = 0;
  for (const auto& entry : fs::directory_iterator(built_program(""))) {
    const std::string name = entry.path().filename();
    // Without Polykos, each rank would run and print alone. The bits of cuBLAS depend on the split.
    const bool is_plain = name == prefix + "tutorial_1_kokkos" || name.ends_with("_on_kokkos");
    if (!name.starts_with(prefix) || is_plain || name == prefix + "cuda_blas") continue;
    const auto arguments = [&](const std::string& file) {
      if (name == prefix + "conjugate_gradients") return Words{matrix};
      const bool writes =
          name == prefix + "relax" || name == prefix + "resumable" || name == prefix + "frames";
      return writes ? Words{path(name + file)} : Words{};
    };
    const Outcome alone = run_program(name, arguments("_alone.h5"));
    const Outcome spread = run_ranks(2 + count++ % 2, name, arguments("_spread.h5"));
    EXPECT_EQ(spread.status, 0) << name << ": " << spread.err;
    EXPECT_EQ(untimed(spread.out), untimed(alone.out)) << name;
    EXPECT_NE(spread.out, "") << name;
  }
  EXPECT_GE(count, 13);
  EXPECT_EQ(stored("example_relax_spread.h5"), stored("example_relax_alone.h5"));
}

}  // namespace
}  // namespace pk::test
