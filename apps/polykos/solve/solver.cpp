#include <algorithm>
#include <array>
#include <chrono>
#include <thread>

#include <polykos/solve/kernels.hpp>
#include <polykos/solve/problem.hpp>
#include <polykos/solve/result_store.hpp>
#include <polykos/solve/solver.hpp>
#include <polykos/workload/segment.hpp>

namespace pk::solve::detail {

/// Still in a worker's pinned memory, or in a message.
struct Solution {
  Method method;
  const State* state;
  std::span<const double> x;
};

}  // namespace pk::solve::detail

template <>
struct pk::Shipping<pk::solve::detail::Solution> {
  using Solution = solve::detail::Solution;
  struct Head {
    solve::detail::State state;
    solve::detail::Method method;
  };

  static Ranks::Bytes pack(const Solution& solution) {
    return workload::detail::joined(
        {workload::detail::bytes_of(Head{*solution.state, solution.method}),
         std::as_bytes(solution.x)});
  }
  static Solution unpack(std::span<const std::byte> bytes) {
    const auto* head = reinterpret_cast<const Head*>(bytes.data());
    return {head->method, &head->state,
            Shipping<std::span<const double>>::unpack(bytes.subspan(sizeof(Head)))};
  }
};

namespace pk::solve::detail {
namespace {

State first_state(Index rows, const Options& options) {
  return {.rtol = options.rtol,
          .most_iterations = options.most_iterations.value_or(std::max<Index>(10 * rows, 10000)),
          .most_stalled_iterations = std::max<Index>(rows, 500)};
}

System upload(Worker& worker, const Problem& problem, State* state) {
  System system{.rows = problem.matrix.rows,
                .entries = std::ssize(problem.matrix.data),
                .method = problem.method,
                .indptr = worker.upload(problem.matrix.indptr),
                .indices = worker.upload(problem.matrix.indices),
                .data = worker.upload(problem.matrix.data),
                .given_b = problem.given_b ? worker.upload(*problem.given_b) : nullptr,
                .scale = problem.scale,
                .state = state};
  system.vectors = worker.allocate<double>(system.vector_count() * system.stride());
  return system;
}

/// Any number of small problems, or one large one.
std::vector<Solution> solve(Worker& worker, std::span<Problem* const> problems,
                            const Options& options) {
  std::vector<State> first_states;
  for (const Problem* problem : problems) {
    first_states.push_back(first_state(problem->matrix.rows, options));
  }
  State* states = worker.upload(first_states);
  std::vector<System> systems;
  for (const Problem* problem : problems) {
    systems.push_back(upload(worker, *problem, states + systems.size()));
  }
  if (problems.front()->is_small()) {
    solve_by_teams(worker, systems);
  } else {
    solve_by_device(worker, systems.front());
  }
  const State* last_states = worker.download(states, std::ssize(systems)).data();
  std::vector<Solution> solutions;
  solutions.reserve(systems.size());
  for (const System& system : systems) {
    solutions.push_back({system.method, last_states + solutions.size(),
                         worker.download(system[Vector::x], system.rows)});
  }
  return solutions;
}

Status status_of(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const Unsuitable& unsuitable) {
    return unsuitable.status();
  } catch (const InputError&) {
    return Status::unreadable;
  } catch (const MemoryError&) {
    return Status::out_of_memory;
  } catch (const std::bad_alloc&) {
    return Status::out_of_memory;
  } catch (...) {
    return Status::failed;
  }
}

// Only the rank that met an unsuitable matrix knows what was wrong with it.
std::vector<Status> statuses_of(const Ranks& ranks, const FarmReport& report) {
  std::vector<Status> statuses;
  statuses.reserve(report.failures.size());
  for (const auto& failure : report.failures) statuses.push_back(status_of(failure.error));
  const std::vector<Status> all = ranks.all_gather<Status>(statuses);
  for (std::size_t k = 0; k < all.size(); ++k) {
    if (all[k] != Status::unreadable) statuses[k % statuses.size()] = all[k];
  }
  return statuses;
}

FarmOptions farm_options(const Group& group) {
  // Simulated devices take turns on one CPU, so more in flight would only cost memory.
  if (group.is_simulated()) return {.workers_per_device = 2};
  const auto cpus = static_cast<int>(std::thread::hardware_concurrency());
  return {.loaders = std::clamp(cpus / 2, 1, 8)};
}

}  // namespace

std::string_view name_of(Status status) {
  constexpr std::array names{"converged",     "breakdown",   "stagnation", "iteration_limit",
                             "zero_diagonal", "wrong_shape", "unreadable", "out_of_memory",
                             "failed",        "interrupted"};
  return names[static_cast<int>(status)];
}

std::string_view name_of(Method method) {
  return std::array{"auto", "cg", "bicgstab"}[static_cast<int>(method)];
}

// A simulated device runs one team at a time, so it takes fewer systems at once.
Solver::Solver(const Group& group)
    : ranks_(group.ranks()),
      farm_(group, farm_options(group)),
      share_factor_(group.is_simulated() ? 8 : 1) {}

Result Solver::run(const Sources& sources, const Options& options, io::Writer* output) {
  Result result{std::vector<Outcome>(sources.size())};
  sources.require_same_on(ranks_);
  ResultStore store(ranks_, sources, options, output, result);
  const std::vector<Index> tasks = store.restore();
  const auto start = std::chrono::steady_clock::now();
  const FarmReport report = farm_.run_joined(
      std::ssize(tasks),
      [&](Index turn) { return Problem(sources.read(tasks[turn]), options.b, options.method); },
      [&](const Problem& problem) { return std::min(problem.share() * share_factor_, 1.0); },
      [&](Worker& worker, std::span<Problem* const> problems) {
        return solve(worker, problems, options);
      },
      [&](Index turn, const Solution& solution) {
        const State& state = *solution.state;
        store.add({tasks[turn], state.status, solution.method, state.iterations, state.residual,
                   std::ssize(solution.x)},
                  solution.x);
      });
  const std::vector<Status> statuses = statuses_of(ranks_, report);
  for (std::size_t k = 0; k < statuses.size(); ++k) {
    const FarmReport::Failure& failure = report.failures[k];
    result.outcomes[tasks[failure.task]] = {.status = statuses[k], .message = failure.message};
  }
  result.interrupted = report.interrupted;
  store.finish();
  result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return result;
}

}  // namespace pk::solve::detail
