#include <gmock/gmock.h>

#include <numeric>

#include <polykos/polykos.hpp>

#include "support/devices.hpp"
#include "support/expect_error.hpp"

namespace pk::test {

using Member = Kokkos::TeamPolicy<>::member_type;
using ScratchView =
    Kokkos::View<double*, ExecutionSpace::scratch_memory_space, Kokkos::MemoryUnmanaged>;

int bytes_for(Index count) { return static_cast<int>(ScratchView::shmem_size(count)); }

/// Reverses each row through scratch at one level, and notes the league's ranks and size.
struct ReverseRows {
  View<double, 2> a;
  View<Index> league;
  int level;

  KOKKOS_FUNCTION void operator()(const Member& team) const {
    const int i = team.league_rank();
    const int columns = a.extent_int(1);
    const ScratchView row(team.team_scratch(level), columns);
    const ScratchView own(team.thread_scratch(level), 1);
    own(0) = team.team_rank();
    Kokkos::parallel_for(Kokkos::TeamThreadRange(team, columns), [&](int j) { row(j) = a(i, j); });
    team.team_barrier();
    Kokkos::parallel_for(Kokkos::TeamThreadRange(team, columns), [&](int j) {
      a(i, j) = row(columns - 1 - j) + (own(0) - team.team_rank());
    });
    Kokkos::single(Kokkos::PerTeam(team), [&] { league(i) = team.league_size() - i; });
  }
};

TEST(Teams, HaveGlobalRanksAndScratchAtBothLevels) {
  for_all_splits(3000, [](const Case& drawn) {
    const Index columns = 1 + drawn.pick(drawn.rows > 100 ? 20 : 300, 0);
    const int level = static_cast<int>(drawn.pick(2, 1));
    const Array<double, 2> a(drawn.group, "a", {drawn.rows, columns});
    const Array<Index> league(drawn.group, "league", drawn.rows);
    std::vector<double> expected = rough_values(a.size(), drawn.seed);
    deep_copy(a, expected);
    parallel_for("reverse",
                 TeamPolicy(drawn.group, drawn.rows, Kokkos::AUTO)
                     .set_scratch_size(level, Kokkos::PerTeam(bytes_for(columns)),
                                       Kokkos::PerThread(bytes_for(1))),
                 ReverseRows{a.read_write(), league.write(), level});
    std::vector<Index> countdown;
    for (Index i = 0; i < drawn.rows; ++i) {
      std::reverse(expected.begin() + i * columns, expected.begin() + (i + 1) * columns);
      countdown.push_back(drawn.rows - i);
    }
    EXPECT_EQ(to_vector(a), expected);
    EXPECT_EQ(to_vector(league), countdown);
  });
}

/// Kokkos's usual three levels: some rows for each team, one for each thread, and lanes along it.
struct SumRows {
  View<const double, 2> a;
  int rows_per_team;

  KOKKOS_FUNCTION void operator()(const Member& team, double& sum, Index& rows) const {
    const int first = team.league_rank() * rows_per_team;
    const int last = pk::min(first + rows_per_team, a.extent_int(0));
    Kokkos::parallel_for(Kokkos::TeamThreadRange(team, first, last), [&](int i) {
      double row_sum = 0;
      Kokkos::parallel_reduce(
          Kokkos::ThreadVectorRange(team, a.extent_int(1)),
          [&](int j, double& part) { part += a(i, j); }, row_sum);
      Kokkos::single(Kokkos::PerThread(team), [&] {
        sum += row_sum;
        ++rows;
      });
    });
  }
};

TEST(Teams, ReduceToTheSameBitsOnAnySplit) {
  for_all_splits(5000, [](const Case& drawn) {
    const int each = 1 + static_cast<int>(drawn.pick(2, 0) * drawn.pick(12, 1));
    const std::vector<double> values = rough_values(drawn.rows * 5, drawn.seed);
    const auto sum_on = [&](const Group& group) {
      const Array<double, 2> a(Split(group, drawn.rows, each), "a", {drawn.rows, 5});
      deep_copy(a, values);
      const auto [sum, rows] = parallel_reduce(
          "sum", TeamPolicy(group, (drawn.rows + each - 1) / each, 3, 4).set_rows_per_team(each),
          SumRows{a.read(), each}, Sum<double>{}, Sum<Index>{});
      EXPECT_EQ(rows.value(), drawn.rows);
      return sum.value();
    };
    const double sum = sum_on(drawn.group);
    EXPECT_EQ(sum, sum_on(drawn.alone));
    EXPECT_NEAR(sum, serial_sum(values), 1e-12 * sum_of_magnitudes(values));
  });
}

struct Spread {
  View<const double> in;
  View<double> out;

  KOKKOS_FUNCTION void operator()(const Member& team) const {
    const int i = team.league_rank();
    const ScratchView kept(team.team_scratch(1), 1);
    Kokkos::single(Kokkos::PerTeam(team), [&] {
      kept(0) = in(i - 1);
      out(i) = kept(0) + 1;
    });
  }
};

TEST(Teams, ReadHalosAndAreReplayed) {
  const Group group = devices(3);
  const Array<double> a(group, "a", 50, Halo{1, Ends::periodic});
  const Array<double> b = zeros_like<double>(a, "b");
  std::vector<double> values(50);
  std::iota(values.begin(), values.end(), 0);
  deep_copy(a, values);
  const auto policy = TeamPolicy(group, 50, 32).set_scratch_size(1, Kokkos::PerTeam(64));
  repeat(group, 25, [&] {
    exchange_halo(a);
    parallel_for("there", policy, Spread{a.read_with_halo(), b.write()});
    exchange_halo(b);
    parallel_for("back", policy, Spread{b.read_with_halo(), a.write()});
  });
  std::iota(values.begin(), values.end(), 50);
  EXPECT_EQ(to_vector(a), values);
}

TEST(Teams, APolicyThatNoGpuCouldRunIsRefusedOnAnyDevice) {
  const Group group = devices(1);
  const Array<double> a(group, "a", 4096);
  const Array<double> b(group, "b", 4096);
  const auto refused = [&](const TeamPolicy& policy, std::initializer_list<std::string> phrases) {
    expect_error<UsageError>(
        [&] {
          parallel_for("k", policy, Spread{a.read(), b.write()});
        },
        phrases);
  };
  refused(TeamPolicy(group, -1), {"'k'", "league of -1"});
  refused(TeamPolicy(group, 4097), {"row 4097", "4096 rows"});
  refused(TeamPolicy(group, 8, 64, 32), {"64 threads", "1024"});
  refused(TeamPolicy(group, 8, 4, 3), {"vector length 3"});
  refused(TeamPolicy(group, 8).set_scratch_size(0, Kokkos::PerThread(1024)), {"level 1"});
  refused(TeamPolicy(group, 1024).set_rows_per_team(4), {"pk::Split(group, rows, 4)"});
  expect_error<UsageError>([&] { TeamPolicy(group, 1).set_scratch_size(2, Kokkos::PerTeam(8)); },
                           {"level 2"});
}

}  // namespace pk::test
