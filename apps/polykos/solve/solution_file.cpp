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

bool SolutionFile::keeps(const Solution& solution) const {
  return writer_ != nullptr && std::ranges::any_of(solution.answers, &Answer::is_finite);
}

void SolutionFile::write(Index task, const Solution& solution) {
  if (!keeps(solution)) return;
  const std::span<const double> x = solution.answers.front().x;
  if (solution.is_matrix || sources_.place(task).members > 0) {
    return write_at(reserve(task, solution, std::ssize(x)), solution);
  }
  // The writer joins the small writes of many systems.
  const auto turn = sources_.take_turn();
  writer_->write(sources_.group_name(task) + "/x", x);
  write_unconverged(task, solution);
}

Index SolutionFile::reserve(Index task, const Solution& solution, Index rows) {
  if (!keeps(solution)) return -1;
  std::vector<Index> shape{rows};
  if (solution.is_matrix) shape.push_back(std::ssize(solution.answers));
  const auto turn = sources_.take_turn();
  if (sources_.place(task).members > 0) return reserve_member(task, shape);
  const Index offset = shared_.reserve<double>(sources_.group_name(task) + "/x", shape);
  write_unconverged(task, solution);
  return offset;
}

void SolutionFile::write_at(Index offset, const Solution& solution) const {
  if (!solution.is_matrix) return shared_.write_at(offset, solution.answers.front().x);
  shared_.write_at<double>(offset, side_by_side(solution.answers));
}

Index SolutionFile::reserve_member(Index task, std::vector<Index> shape) {
  const Place place = sources_.place(task);
  const auto [found, is_new] = stacks_.try_emplace(task - place.member);
  OpenStack& stack = found->second;
  if (is_new) {
    const Index values = shape.front() * (shape.size() > 1 ? shape.back() : 1);
    shape.insert(shape.begin(), place.members);
    stack = {shared_.reserve<double>(sources_.group_name(task) + "/x", shape), values,
             std::vector<bool>(place.members)};
  }
  stack.is_written[place.member] = true;
  return stack.offset_of(place.member);
}

void SolutionFile::write_unconverged(Index task, const Solution& solution) {
  std::vector<double> residuals;
  residuals.reserve(solution.answers.size());
  for (const Answer& answer : solution.answers) {
    residuals.push_back(answer.state->status == Status::converged ? 0 : answer.state->residual);
  }
  write_unconverged(task, residuals);
}

void SolutionFile::write_unconverged(Index task, const std::vector<double>& residuals) {
  if (std::ranges::count(residuals, 0.0) == std::ssize(residuals)) return;
  writer_->write<double>(sources_.group_name(task) + "/unconverged", residuals);
}

void SolutionFile::finish(const std::vector<Outcome>& outcomes) {
  for (const auto& [first, stack] : stacks_) {
    const std::vector<double> missing(stack.values_per_member, no_value);
    std::vector<double> residuals;
    for (Index member = 0; member < std::ssize(stack.is_written); ++member) {
      const Outcome& outcome = outcomes[first + member];
      residuals.push_back(outcome.status == Status::converged ? 0 : outcome.residual);
      if (stack.is_written[member]) continue;
      shared_.write_at<double>(stack.offset_of(member), missing);
    }
    write_unconverged(first, residuals);
  }
  shared_.finish();
}

}  // namespace pk::solve::detail
