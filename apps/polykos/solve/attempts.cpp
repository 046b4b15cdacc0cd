#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include <polykos/solve/attempts.hpp>
#include <polykos/solve/kernels.hpp>

namespace pk::solve::detail {
namespace {

/// One plan, for some of a problem's columns.
struct Attempt {
  const Problem* problem;
  const Plan* plan;
  std::vector<Index> columns;
};

template <class Values>
auto* upload_any(Worker& worker, const Values& values) {
  return values.empty() ? nullptr : worker.upload(values);
}

Triangle upload(Worker& worker, const StoredTriangle& triangle) {
  return {worker.upload(triangle.indptr),       upload_any(worker, triangle.indices),
          upload_any(worker, triangle.data),    upload_any(worker, triangle.steps_by_level),
          worker.upload(triangle.level_starts), std::ssize(triangle.level_starts) - 1};
}

const Factors* upload(Worker& worker, const StoredFactors& factors) {
  return worker.upload(
      std::array{Factors{upload(worker, factors.lower), upload(worker, factors.upper),
                         upload_any(worker, factors.rows), upload_any(worker, factors.columns),
                         upload_any(worker, factors.pivots)}});
}

/// A system for each column, as yet without vectors.
std::vector<System> upload(Worker& worker, const Attempt& attempt) {
  const Problem& problem = *attempt.problem;
  const Plan& plan = *attempt.plan;
  System system = plan.outline;
  system.indptr = worker.upload(problem.input.matrix->indptr);
  system.indices = worker.upload(problem.input.matrix->indices);
  system.data = worker.upload(problem.input.matrix->data);
  system.inverse_blocks = upload_any(worker, plan.inverse_blocks);
  if (plan.factors) system.factors = upload(worker, *plan.factors);
  system.jagged.rows = upload_any(worker, plan.jagged.rows);
  system.jagged.starts = upload_any(worker, plan.jagged.starts);
  system.stride = divide_up(system.rows, 32) * 32;
  std::vector<System> systems;
  for (const Index column : attempt.columns) {
    system.given_b = upload_any(worker, problem.b(column));
    system.guess = upload_any(worker, problem.guess(column));
    system.scale = problem.scale(column);
    systems.push_back(system);
  }
  return systems;
}

/// Systems that are `at_once` apart share their vectors.
void allocate_vectors(Worker& worker, std::span<System> systems, Index at_once) {
  for (Index turn = 0; turn < std::ssize(systems); ++turn) {
    System& system = systems[turn];
    const Index vector_values = system.vector_count() * system.stride;
    system.vectors = turn < at_once ? worker.allocate<double>(vector_values + system.extra_size())
                                    : systems[turn - at_once].vectors;
    system.projected = system.vectors + vector_values;
  }
}

/// Solves small systems at once, and returns their solutions, which come back in one copy.
std::span<const double> queue_round(Worker& worker, std::span<System> systems) {
  Index values = 0;
  for (const System& system : systems) values += system.rows;
  double* const solutions = worker.allocate<double>(values);
  double* next = solutions;
  for (System& system : systems) system.solution = std::exchange(next, next + system.rows);
  solve_by_teams(worker, systems);
  return worker.download(solutions, values);
}

/// The answers, in the order of the attempts and their columns. They are filled by the next fence.
std::vector<Answer> queue(Worker& worker, std::span<const Attempt> attempts) {
  std::vector<State> first_states;
  std::vector<std::vector<System>> uploaded;
  State* states = nullptr;
  worker.upload_together([&] {
    for (const Attempt& attempt : attempts) {
      first_states.insert(first_states.end(), attempt.columns.size(), attempt.plan->first_state);
      uploaded.push_back(upload(worker, attempt));
    }
    states = worker.upload(first_states);
  });
  std::vector<Answer> answers(first_states.size());
  const auto answer_with = [&](const System& system, std::span<const double> x) {
    answers[system.state - states] = {system.method, system.preconditioner, nullptr, x};
  };

  std::vector<std::vector<System>> rounds;
  State* next_state = states;
  for (std::size_t k = 0; k < attempts.size(); ++k) {
    const auto& [problem, plan, columns] = attempts[k];
    std::vector<System>& systems = uploaded[k];
    const Index at_once = problem->columns_at_once(*plan);
    allocate_vectors(worker, systems, at_once);
    for (System& system : systems) system.state = next_state++;
    if (!problem->is_small()) {
      solve_by_device(worker, *plan, systems, [&](const System& system) {
        answer_with(system, worker.download(system[Vector::x], system.rows));
      });
      continue;
    }
    for (Index turn = 0; turn < std::ssize(systems); ++turn) {
      if (turn / at_once == std::ssize(rounds)) rounds.emplace_back();
      rounds[turn / at_once].push_back(systems[turn]);
    }
  }
  for (std::vector<System>& round : rounds) {
    const std::span<const double> solutions = queue_round(worker, round);
    for (const System& system : round) {
      answer_with(system, solutions.subspan(system.solution - round[0].solution, system.rows));
    }
  }
  const State* last_state = worker.download(states, std::ssize(answers)).data();
  for (Answer& answer : answers) answer.state = last_state++;
  return answers;
}

std::vector<Solution> queue_first_plans(Worker& worker, std::span<Problem* const> problems) {
  if (problems.front()->tried != nullptr) return {*problems.front()->tried};
  std::vector<Attempt> attempts;
  for (const Problem* problem : problems) {
    Attempt& attempt = attempts.emplace_back(
        Attempt{problem, &problem->plan, std::vector<Index>(problem->columns())});
    std::iota(attempt.columns.begin(), attempt.columns.end(), 0);
  }
  const std::vector<Answer> answers = queue(worker, attempts);
  std::vector<Solution> solutions;
  auto first = answers.begin();
  for (const Problem* problem : problems) {
    solutions.push_back({problem->has_matrix_of_b(), {first, first + problem->columns()}});
    first += problem->columns();
  }
  return solutions;
}

void try_again(Worker& worker, const Problem& problem, Solution& solution,
               const Settings& settings) {
  std::vector<Index> unsolved;
  for (Index column = 0; column < problem.columns(); ++column) {
    if (problem.could_improve(column, solution.answers[column])) unsolved.push_back(column);
  }
  if (unsolved.empty()) return;
  worker.throw_if_stopping();
  const Plan plan = second_plan(*problem.input.matrix, problem.plan, settings);
  const std::vector<Answer> answers = queue(worker, std::array{Attempt{&problem, &plan, unsolved}});
  worker.fence();
  for (std::size_t k = 0; k < answers.size(); ++k) {
    if (answers[k].state->status == Status::converged) solution.answers[unsolved[k]] = answers[k];
  }
}

}  // namespace

std::vector<Solution> solve_on(Worker& worker, std::span<Problem* const> problems,
                               const Settings& settings) {
  std::vector<Solution> solutions = queue_first_plans(worker, problems);
  bool has_waited = false;
  for (std::size_t k = 0; k < problems.size(); ++k) {
    if (!has_second_plan(problems[k]->plan, settings)) continue;
    if (!std::exchange(has_waited, true)) worker.fence();
    try {
      try_again(worker, *problems[k], solutions[k], settings);
    } catch (const MemoryError&) {
      // The first result says more than this would, unless the company took the memory.
      if (problems.size() > 1) throw;
    }
  }
  return solutions;
}

}  // namespace pk::solve::detail
