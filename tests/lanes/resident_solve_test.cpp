// A resident team must give the bits of one that works in the device's memory.
#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <random>
#include <set>

#include <polykos/farm/farm.hpp>
#include <polykos/solve/jagged.hpp>
#include <polykos/solve/whole_solve.hpp>

#include "support/devices.hpp"

namespace pk::test {
namespace {

namespace solving = solve::detail;

struct Pattern {
  int rows;
  /// Rows have from 1 to so many entries.
  int widest;
  /// So many rows are full instead.
  int full_rows;
};

/// Its diagonal dominates, so that even CG gets somewhere.
struct RandomMatrix {
  explicit RandomMatrix(const Pattern& pattern) {
    std::mt19937 random(static_cast<unsigned>(pattern.rows));
    const auto below = [&](int count) { return static_cast<int>(random() % count); };
    for (int row = 0; row < pattern.rows; ++row) {
      std::set<std::int32_t> columns{row};
      for (int k = below(pattern.widest); k > 0; --k) columns.insert(below(pattern.rows));
      const bool is_full = row % 7 == 3 && row / 7 < pattern.full_rows;
      for (int k = 0; is_full && k < pattern.rows; ++k) columns.insert(k);
      for (const std::int32_t column : columns) {
        indices.push_back(column);
        data.push_back(column == row ? 1.1 * static_cast<double>(columns.size())
                                     : below(2001) / 1000.0 - 1);
      }
      indptr.push_back(std::ssize(data));
    }
  }

  std::vector<Index> indptr{0};
  std::vector<std::int32_t> indices;
  std::vector<double> data;
};

struct TeamResult {
  std::vector<double> x;
  solving::State state;
};

/// `fraction` of the entries get room in shared memory. Below 0, the team is not resident.
TeamResult solve_on_team(Worker& worker, const RandomMatrix& a, solving::Method method,
                         Index most_iterations, double fraction) {
  const solving::StoredJagged jagged = solving::jagged_order(a.indptr);
  solving::System system;
  system.rows = system.stride = std::ssize(a.indptr) - 1;
  system.entries = std::ssize(a.data);
  system.method = method;
  system.indptr = worker.upload(a.indptr);
  system.indices = worker.upload(a.indices);
  system.data = worker.upload(a.data);
  system.jagged = {worker.upload(jagged.rows), worker.upload(jagged.starts),
                   static_cast<int>(jagged.starts.size()) - 1, jagged.long_rows};
  system.vectors = worker.allocate<double>(system.vector_count() * system.stride);
  system.projected = worker.allocate<double>(system.extra_size());
  system.solution = worker.allocate<double>(system.rows);
  // It stalls at once, so that the solve also goes through checks and restarts.
  system.state = worker.upload(std::array{solving::State{1e-12, most_iterations, 1}});
  const solving::System* on_device = worker.upload(std::array{system});
  const int least = solving::ResidentMatrix::least_bytes(system);
  const int most = solving::ResidentMatrix::most_bytes(system);
  const int wanted = fraction < 0 ? 0 : least + static_cast<int>(fraction * (most - least));
  worker.launch("solve", [&](const ExecutionSpace& space) {
    const int bytes = std::min(wanted, most_resident_bytes(space));
    launch_resident_teams(space, "solve", 1, bytes, solving::WholeSolve<true>{on_device, bytes});
  });
  const std::span<const double> x = worker.download(system.solution, system.rows);
  const solving::State state = worker.read(system.state);
  return {{x.begin(), x.end()}, state};
}

template <class Check>
void on_a_worker(const Check& check) {
  const auto compute = [&](Worker& worker, Index task) {
    check(worker);
    return task;
  };
  const FarmReport report =
      Farm(devices(1), {1})
          .run(
              1, [](Index task) { return task; }, compute, [](Index /*task*/, Index /*result*/) {});
  for (const auto& failure : report.failures) ADD_FAILURE() << failure.message;
}

TEST(ResidentSolve, HasTheSameBitsWhateverFitsInSharedMemory) {
  on_a_worker([](Worker& worker) {
    for (const Pattern pattern :
         {Pattern{1, 1, 0}, Pattern{256, 5, 0}, Pattern{512, 90, 2}, Pattern{513, 9, 0},
          Pattern{2049, 7, 3}, Pattern{4097, 4, 0}, Pattern{8192, 5, 1}}) {
      const RandomMatrix a(pattern);
      for (const auto method : {solving::Method::cg, solving::Method::bicgstab}) {
        const TeamResult plain = solve_on_team(worker, a, method, 4, -1);
        EXPECT_EQ(plain.state.iterations, pattern.rows == 1 ? 1 : 4);
        for (const double fraction : {0.0, 0.5, 1.0}) {
          SCOPED_TRACE(testing::Message() << pattern.rows << " rows, fraction " << fraction);
          const TeamResult resident = solve_on_team(worker, a, method, 4, fraction);
          EXPECT_TRUE(resident.x == plain.x);
          EXPECT_EQ(resident.state.residual, plain.state.residual);
          EXPECT_EQ(resident.state.status, plain.state.status);
        }
      }
    }
  });
}

TEST(ResidentSolve, FindsTheKnownSolution) {
  on_a_worker([](Worker& worker) {
    const RandomMatrix a({700, 40, 2});
    const TeamResult result = solve_on_team(worker, a, solving::Method::bicgstab, 100, 0.5);
    EXPECT_EQ(result.state.status, solving::Status::converged);
    EXPECT_THAT(result.x, testing::Each(testing::DoubleNear(1, 1e-9)));
  });
}

}  // namespace
}  // namespace pk::test
