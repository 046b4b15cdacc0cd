#include <fmt/format.h>

#include <algorithm>

#include <polykos/solve/spreading.hpp>

namespace pk::solve::detail {

std::vector<Index> Spreading::run(const std::vector<Index>& tasks) {
  // Only a spread solve can be saved halfway, so a checkpoint asks for one on a single device too.
  const bool is_worthwhile = options_.settings.always_spreads ||
                             2 * std::ssize(tasks) <= group_.size() ||
                             (tasks.size() == 1 && store_.has_checkpoint());
  if (!is_worthwhile) return tasks;
  signals_.emplace();
  std::vector<Index> left;
  for (const Index task : tasks) {
    if (!take(task)) left.push_back(task);
    if (result_.interrupted) return {};
  }
  return left;
}

const Solution* Spreading::unconverged(Index task) const {
  const auto found = unconverged_.find(task);
  return found == unconverged_.end() ? nullptr : &found->second.solution;
}

std::optional<Problem> Spreading::large_problem(Index task) const {
  Input input = sources_.read_system(task);
  if (is_small(*input.matrix)) return std::nullopt;
  return Problem(std::move(input), options_.settings);
}

// The farm meets any fault again, and makes it the system's status. But only a fault of the input
// is sure to come on every rank.
bool Spreading::take(Index task) {
  const bool is_alone = group_.ranks().size() == 1;
  if (sources_.is_piped(task)) {
    if (!is_alone) return false;
    sources_.hold(task);
  }
  try {
    const std::optional<Problem> problem = large_problem(task);
    return problem && can_spread(task, *problem) && solve(task, *problem);
  } catch (const InputError&) {
    return false;
  } catch (const MemoryError&) {
    if (!is_alone) throw;
  } catch (const std::bad_alloc&) {
    if (!is_alone) throw;
  }
  return false;
}

bool Spreading::can_spread(Index task, const Problem& problem) const {
  std::string cause;
  if (problem.plan.factors) {
    cause = fmt::format("{} goes from row to row; block-jacobi would use all",
                        name_of(problem.plan.outline.preconditioner));
  } else if (problem.plan.may_use_cusparse && !group_.is_simulated()) {
    cause = "cuSPARSE's last bits would change with the split; give --spread to use all without it";
  }
  if (!cause.empty() && group_.size() > 1 && options_.note) {
    options_.note(fmt::format("{} is solved on one of the {} devices, because {}",
                              sources_.name(task), group_.size(), cause));
  }
  return cause.empty();
}

bool Spreading::solve(Index task, const Problem& problem) {
  const Ranks& ranks = group_.ranks();
  Finished finished{store_.take_pause(task), {problem.has_matrix_of_b()}};
  SpreadProgress& values = finished.values;
  result_.interrupted = !solve_spread(group_, problem, values, [&] {
    return ranks.all_reduce(signals_->signal(), std::ranges::max) != 0;
  });
  if (result_.interrupted) {
    store_.add_pause(task, values);
    return true;
  }
  if (group_.size() > 1) ++result_.spread;
  const System& outline = problem.plan.outline;
  bool could_improve = false;
  for (Index column = 0; column < problem.columns(); ++column) {
    finished.solution.answers.push_back(
        {outline.method, outline.preconditioner, &values.states[column],
         std::span(values.x).subspan(column * outline.rows, outline.rows)});
    could_improve |= problem.could_improve(column, finished.solution.answers.back());
  }
  if (could_improve && has_second_plan(problem.plan, options_.settings)) {
    unconverged_.emplace(task, std::move(finished));
    return false;
  }
  if (ranks.rank() == 0) store_.add(task, finished.solution);
  return true;
}

}  // namespace pk::solve::detail
