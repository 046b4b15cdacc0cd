#include <algorithm>
#include <limits>

#include <polykos/solve/solution_file.hpp>

namespace pk::solve::detail {
namespace {

constexpr double no_value = std::numeric_limits<double>::quiet_NaN();

std::vector<double> side_by_side(const std::vector<Answer>& answers) {
  const std::size_t columns = answers.size();
  std::vector<double> x(answers.front().x.size() * columns, no_value);
  for (std::size_t column = 0; column < columns; ++column) {
    const Answer& answer = answers[column];
    if (!answer.is_finite()) continue;
    for (std::size_t row = 0; row < answer.x.size(); ++row)
      x[row * columns + column] = answer.x[row];
  }
  return x;
}

}  // namespace

void SolutionFile::write(Index task, const Solution& solution) {
  std::span<const double> x = solution.answers.front().x;
  std::vector<Index> shape{std::ssize(x)};
  std::vector<double> matrix;
  if (solution.is_matrix) {
    matrix = side_by_side(solution.answers);
    x = matrix;
    shape.push_back(std::ssize(solution.answers));
  }
  const auto turn = sources_.take_turn();
  if (sources_.place(task).members > 0) return write_member(task, shape, x);
  const std::string name = sources_.group_name(task) + "/x";
  if (solution.is_matrix) {
    writer_.create<double>(name, shape);
    writer_.write_rows(name, 0, x);
  } else {
    writer_.write(name, x);
  }
  std::vector<double> residuals;
  residuals.reserve(solution.answers.size());
  for (const Answer& answer : solution.answers) {
    residuals.push_back(answer.state->status == Status::converged ? 0 : answer.state->residual);
  }
  write_unconverged(task, residuals);
}

void SolutionFile::write_member(Index task, std::vector<Index> shape, std::span<const double> x) {
  const Place place = sources_.place(task);
  const std::string name = sources_.group_name(task) + "/x";
  const auto [stack, is_new] = stacks_.try_emplace(task - place.member);
  if (is_new) {
    stack->second = {std::ssize(x), std::vector<bool>(place.members)};
    shape.insert(shape.begin(), place.members);
    writer_.create<double>(name, shape);
  }
  writer_.write_rows(name, place.member, x);
  stack->second.is_written[place.member] = true;
}

void SolutionFile::write_unconverged(Index task, const std::vector<double>& residuals) {
  if (std::ranges::count(residuals, 0.0) == std::ssize(residuals)) return;
  writer_.write<double>(sources_.group_name(task) + "/unconverged", residuals);
}

void SolutionFile::finish(const std::vector<Outcome>& outcomes) {
  for (const auto& [first, stack] : stacks_) {
    const std::vector<double> missing(stack.values_per_member, no_value);
    std::vector<double> residuals;
    for (Index member = 0; member < std::ssize(stack.is_written); ++member) {
      const Outcome& outcome = outcomes[first + member];
      residuals.push_back(outcome.status == Status::converged ? 0 : outcome.residual);
      if (stack.is_written[member]) continue;
      writer_.write_rows<double>(sources_.group_name(first) + "/x", member, missing);
    }
    write_unconverged(first, residuals);
  }
}

}  // namespace pk::solve::detail
