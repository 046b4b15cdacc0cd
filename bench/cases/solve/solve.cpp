#include <unistd.h>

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

void expect_small(const std::string& side, double worst_residual) {
  expect_near("the worst residual of " + side, worst_residual, 0, 1.01 * solve_rtol);
}

const solve::detail::Options jacobi_cg{{.method = solve::detail::Method::cg, .rtol = solve_rtol}};

// The warm-up run makes the farm, whose cost is left out like that of the rivals' handles.
Comparison from_file_to_file(const std::shared_ptr<Folder>& folder, int systems,
                             std::vector<Side> rivals) {
  const auto solver = std::make_shared<solve::detail::Solver>(devices());
  const auto solve_all = [=] {
    io::Writer output(folder->output("polykos"), io::Writer::Mode::replace);
    solver->run(solve::detail::Sources({folder->input()}), jacobi_cg, &output);
    output.commit();
  };
  std::vector<std::string> names{"polykos"};
  for (const Side& rival : rivals) names.push_back(rival.name);
  const auto check = [=] {
    for (const std::string& name : names) {
      expect_small(name, worst_residual(folder->input(), folder->output(name)));
    }
  };
  return {{"polykos", solve_all}, std::move(rivals), check, static_cast<double>(systems), 0, 1, 3};
}

Side on_threads(const std::shared_ptr<Folder>& folder, int threads) {
  const std::string name = std::to_string(threads) + "_threads";
  const auto tally = std::make_shared<SolveTally>();
  return {name, [=] { *tally = naive_solve(folder->input(), folder->output(name), threads); },
          false, [=] { return tally->seconds + tally->file_seconds; }};
}

Comparison solve_small_vs_cpu() {
  constexpr int systems = 2000;
  const Matrices matrices = small_systems(systems);
  std::vector<solve::detail::HeldMatrix> named;
  for (const auto& matrix : matrices) named.push_back({std::to_string(named.size()), matrix});
  const auto solver = std::make_shared<solve::detail::Solver>(devices());
  const auto ours = std::make_shared<Solutions>(systems);
  const auto theirs = std::make_shared<Solutions>(systems);
  const auto solve_all = [=] {
    solve::detail::Options options = jacobi_cg;
    options.solved = [&](Index task, const solve::detail::Solution& solution) {
      const std::span<const double> x = solution.answers.front().x;
      (*ours)[task].assign(x.begin(), x.end());
    };
    solver->run(solve::detail::Sources(named), options, nullptr);
  };
  const auto check = [=] {
    expect_small("polykos", worst_residual(matrices, *ours));
    expect_small("all_cores", worst_residual(matrices, *theirs));
  };
  const Side rival{"all_cores", [=] { cpu_solve(matrices, *theirs); }};
  return {{"polykos", solve_all}, {rival}, check, systems, 0, 2, 5};
}

Comparison solve_small_files_vs_cpu() {
  constexpr int systems = 2000;
  const auto folder = std::make_shared<Folder>();
  write_small_systems(folder->input(), systems);
  const auto on_cpu = [=] { cpu_solve(folder->input(), folder->output("all_cores")); };
  return from_file_to_file(folder, systems, {{"all_cores", on_cpu}});
}

// The rival takes over 10 ms a system, so the batch is small. Fewer threads are slower still.
Comparison solve_small_vs_threads() {
  constexpr int systems = 64;
  const auto folder = std::make_shared<Folder>();
  write_small_systems(folder->input(), systems);
  return from_file_to_file(folder, systems, {on_threads(folder, 8)});
}

Comparison solve_large_vs_threads() {
  constexpr int systems = 16;
  const auto folder = std::make_shared<Folder>();
  write_large_systems(folder->input(), systems);
  return from_file_to_file(folder, systems, {on_threads(folder, 4), on_threads(folder, 8)});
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
    register_comparison("solve_small_vs_cpu", solve_small_vs_cpu) &&
    register_comparison("solve_small_files_vs_cpu", solve_small_files_vs_cpu) &&
    register_comparison("solve_small_vs_threads", solve_small_vs_threads) &&
    register_comparison("solve_large_vs_threads", solve_large_vs_threads) &&
    register_comparison("farm_scaling", farm_scaling);

}  // namespace
}  // namespace pk::bench
