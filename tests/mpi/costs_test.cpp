// What three ranks send for a step of each workload, and each rank's memory.
#include <polykos/array/detail/tiling.hpp>

#include "mpi/launch.hpp"
#include "support/sanitizer.hpp"

namespace pk::test {
namespace {

constexpr Index rank_count = 3;
/// A gather brings each rank's part to each other one.
constexpr Index rank_pairs = rank_count * (rank_count - 1);
/// Ranks 1 and 2 swap. Then rank 0 tells both, and hears from rank 1.
constexpr Index of_a_collective = 5;

class Costs : public Command {
 protected:
  struct Traffic {
    Index messages;
    Index bytes;
  };

  /// What the second run sends beyond the first, for each of its 10 more steps.
  static Traffic of_a_step(const Words& shorter, const Words& longer) {
    const auto report = [](const Words& arguments) {
      const Outcome outcome =
          run_ranks(rank_count, "polykos", arguments + Words{"--devices", "2", "--json"});
      EXPECT_LE(outcome.status, 1) << outcome.err;
      return nlohmann::json::parse(outcome.out);
    };
    const nlohmann::json before = report(shorter);
    const nlohmann::json after = report(longer);
    const auto growth = [&](const char* key) {
      return (after[key].get<Index>() - before[key].get<Index>()) / 10;
    };
    return {growth("messages"), growth("message_bytes")};
  }
};

TEST_F(Costs, HeatSendsItsHalosOnceAPassAndItsChangesIfAsked) {
  REQUIRE_MPI();
  std::vector<double> field(60 * 50);
  field[0] = field[1] = 1;
  const Words heat{"heat", dataset("u.h5", field, {60, 50})};
  // Shards of ten rows fuse two steps, so this is the traffic of a pass.
  const Traffic plain = of_a_step(heat + Words{"--steps", "12"}, heat + Words{"--steps", "32"});
  EXPECT_EQ(plain.messages, 2 * (rank_count - 1));
  EXPECT_EQ(plain.bytes, 2 * (rank_count - 1) * 2 * 8 * 50);
  const Words testing = heat + Words{"--tolerance", "0", "--steps"};
  const Traffic tested = of_a_step(testing + Words{"12"}, testing + Words{"32"});
  EXPECT_EQ(tested.messages, plain.messages + of_a_collective);
  EXPECT_EQ(tested.bytes, plain.bytes + 16 * of_a_collective);
}

TEST_F(Costs, LatticeSendsOneReductionAShift) {
  REQUIRE_MPI();
  const Words lattice{"lattice",     text_file("rule.txt", "2\n1024\n1\n275\n"),
                      "--integrand", "keister",
                      "--dim",       "2",
                      "--points",    "1024",
                      "--shifts"};
  const Traffic shift = of_a_step(lattice + Words{"4"}, lattice + Words{"14"});
  EXPECT_EQ(shift.messages, of_a_collective);
  EXPECT_EQ(shift.bytes, 608 * rank_pairs);
}

TEST_F(Costs, FilterSendsItsTilesAndOnlyTheAncestorsThatCross) {
  REQUIRE_MPI();
  constexpr Index particles = 1 << 16;
  const auto filter = [&](const std::string& file, std::size_t steps) {
    return Words{"filter", dataset(file, std::vector(steps, 0.5)), "--particles", "2^16"};
  };
  const Traffic step = of_a_step(filter("short.h5", 4), filter("long.h5", 14));
  // Each rank relays in two rounds who has ancestors for whom, and only neighbours have any.
  constexpr Index notices = 2 * rank_count;
  EXPECT_GE(step.messages, of_a_collective + notices);
  EXPECT_LE(step.messages, of_a_collective + notices + 2 * (rank_count - 1));
  const Index fixed =
      48 * detail::Tiling::of({particles}, 1).count() * (rank_count - 1) + 120 * notices;
  EXPECT_GT(step.bytes, fixed);
  EXPECT_LT((step.bytes - fixed) / 16, particles / 100);
}

TEST_F(Costs, AddSendsOneReductionAChunk) {
  REQUIRE_MPI();
  const Words add{"add", "--chunk", "1000", "--size"};
  const Traffic chunk = of_a_step(add + Words{"2000"}, add + Words{"12000"});
  // Its timing takes a barrier, and a gather of sizes and then of values.
  EXPECT_EQ(chunk.messages, 4 * of_a_collective);
  EXPECT_EQ(chunk.bytes, of_a_collective + (304 + 8 + 32) * rank_pairs);
}

TEST_F(Costs, EachOfFourRanksNeedsAQuarterOfTheMemoryForHeat) {
  REQUIRE_MPI();
  if (has_gpu()) GTEST_SKIP() << "needs simulated devices, whose memory is the process's own";
  SKIP_IF_MEMORY_IS_SANITIZED();
  constexpr Index n = 8192;
  {
    io::Writer writer(path("u.h5"), io::Writer::Mode::replace);
    writer.create<double>("/u", std::array{n, n});
    writer.write_rows<double>("/u", n - 1, std::vector(n, 1.0));
    writer.commit();
  }
  const std::string empty = dataset("empty.h5", std::vector(9, 0.0), {3, 3});
  const auto kib_above_empty = [&](int count) {
    const auto peak = [&](const std::string& input) {
      const Outcome outcome =
          run_ranks(count, "polykos", {"heat", input, "--steps", "1", "--output", path("out.h5")});
      EXPECT_EQ(outcome.status, 0) << outcome.err;
      return outcome.peak_kib;
    };
    return peak(path("u.h5")) - peak(empty);
  };
  const auto alone = kib_above_empty(1);
  const auto spread = kib_above_empty(4);
  RecordProperty("kib_on_1_and_4_ranks", std::to_string(alone) + " " + std::to_string(spread));
  EXPECT_GE(alone, 2 * n * n * 8 / 1024);
  EXPECT_LE(100 * spread, 35 * alone);
}

}  // namespace
}  // namespace pk::test
