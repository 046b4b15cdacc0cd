#include <unistd.h>

#include <chrono>
#include <cmath>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include <polykos/backend/execution_space.hpp>
#include <polykos/solve/solver.hpp>

#include "baselines/solve/solve.hpp"
#include "cases/common/devices.hpp"
#include "harness/expect.hpp"

namespace pk::bench {
namespace {

namespace fs = std::filesystem;

struct Folder {
  fs::path path = fs::temp_directory_path() / ("polykos-solve-" + std::to_string(getpid()));

  Folder() { fs::create_directories(path); }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }
  fs::path input() const { return path / "input.h5"; }
  fs::path output(const std::string& side) const { return path / (side + ".h5"); }
};

void expect_solved(const Folder& folder, const std::string& side, int stride) {
  expect_near("the worst residual of " + side,
              worst_residual(folder.input(), folder.output(side), stride), 0, 1.01 * solve_rtol);
}

/// With `threads`, the rival solves every `stride`-th system, and its time is scaled up.
struct Sample {
  int threads;
  int stride;
  std::string name() const { return std::to_string(threads) + "_threads"; }
};

// Neither side's time has its start-up: handles, and for us the farm. The rival's own clock also
// leaves out opening and committing the files, so it is given what the same calls took for us.
Comparison against_threads(const std::shared_ptr<Folder>& folder, int systems,
                           const std::vector<Sample>& samples) {
  using namespace solve::detail;
  const auto solver = std::make_shared<Solver>(devices());
  const auto file_seconds = std::make_shared<double>();
  const auto solve_all = [=] {
    const auto start = std::chrono::steady_clock::now();
    io::Writer output(folder->output("polykos"), io::Writer::Mode::replace);
    const Options options{{.method = Method::cg, .rtol = solve_rtol}};
    const Result result = solver->run(Sources({folder->input()}), options, &output);
    output.commit();
    const std::chrono::duration<double> whole = std::chrono::steady_clock::now() - start;
    *file_seconds = whole.count() - result.seconds;
  };
  Comparison comparison;
  comparison.units = systems;
  comparison.ours = {"polykos", solve_all};
  for (const Sample sample : samples) {
    const auto tally = std::make_shared<SolveTally>();
    const auto run = [=] {
      *tally = naive_solve(folder->input(), folder->output(sample.name()), sample.threads,
                           sample.stride);
    };
    comparison.rivals.push_back({sample.name(), run, false, [=] {
                                   return tally->seconds * systems / tally->systems + *file_seconds;
                                 }});
  }
  comparison.check = [=] {
    expect_solved(*folder, "polykos", 1);
    for (const Sample sample : samples) expect_solved(*folder, sample.name(), sample.stride);
  };
  return comparison;
}

Comparison solve_small_vs_threads() {
  constexpr int systems = 2000;
  const auto folder = std::make_shared<Folder>();
  write_small_systems(folder->input(), systems);
  return against_threads(folder, systems, {{1, 400}, {2, 200}, {4, 100}, {8, 16}});
}

Comparison solve_large_vs_threads() {
  constexpr int systems = 16;
  const auto folder = std::make_shared<Folder>();
  write_large_systems(folder->input(), systems);
  return against_threads(folder, systems, {{1, 16}, {2, 8}, {4, 1}, {8, 1}});
}

constexpr int farm_tasks = 1000;
constexpr Index task_width = Index{1} << 16;

/// From 1 to 8 units in a scrambled order, so that no task is above 0.2% of the work.
int rounds_of(Index task) { return static_cast<int>(5000 * (1 + task * task * 7 % 97 % 8)); }

/// Ends at a value that shows how many rounds were done.
KOKKOS_INLINE_FUNCTION double churn(Index i, int rounds) {
  double x = static_cast<double>(i);
  for (int round = 0; round < rounds; ++round) x = std::fma(x, 0.9999, 1.0);
  return x;
}

/// Returns the last lane's result.
std::span<const double> queue_churn(Worker& worker, int rounds) {
  auto* values = worker.allocate<double>(task_width);
  worker.launch("churn", [&](const ExecutionSpace& space) {
    Kokkos::parallel_for(
        "churn", Kokkos::RangePolicy<ExecutionSpace>(space, 0, task_width),
        KOKKOS_LAMBDA(Index i) { values[i] = churn(i, rounds); });
  });
  return worker.download(values + task_width - 1, 1);
}

Side farm_side(std::string name, int slice_count,
               const std::shared_ptr<std::vector<double>>& results) {
  const auto farm = std::make_shared<Farm>(slices(slice_count, 16));
  return {std::move(name), [=] {
            results->assign(farm_tasks, 0);
            farm->run(
                farm_tasks, rounds_of, queue_churn,
                [&](Index task, std::span<const double> last) { (*results)[task] = last[0]; });
          }};
}

Comparison farm_scaling() {
  const auto on_eight = std::make_shared<std::vector<double>>();
  const auto on_one = std::make_shared<std::vector<double>>();
  return {farm_side("polykos", 8, on_eight),
          {farm_side("one_slice", 1, on_one)},
          [=] {
            for (Index task = 0; task < farm_tasks; ++task) {
              const double exact = churn(task_width - 1, rounds_of(task));
              expect_near("a result on eight slices", (*on_eight)[task], exact, 0);
              expect_near("a result on one slice", (*on_one)[task], exact, 0);
            }
          },
          farm_tasks};
}

[[maybe_unused]] const bool registered =
    register_comparison("solve_small_vs_threads", solve_small_vs_threads) &&
    register_comparison("solve_large_vs_threads", solve_large_vs_threads) &&
    register_comparison("farm_scaling", farm_scaling);

}  // namespace
}  // namespace pk::bench
