#pragma once

#include <span>
#include <vector>

#include <polykos/solve/input.hpp>
#include <polykos/solve/plan.hpp>

namespace pk::solve::detail {

/// What became of one right-hand side. It points into a worker's pinned memory, a message, or the
/// results of a spread solve.
struct Answer {
  Method method;
  Preconditioner preconditioner;
  const State* state;
  std::span<const double> x;

  bool is_finite() const { return State::is_finite(state->residual); }
};

struct Solution {
  /// As in Columns.
  bool is_matrix = false;
  std::vector<Answer> answers{};
};

/// A system that is ready for a device. Each right-hand side is a column, and is solved as if
/// alone.
class Problem {
 public:
  /// Throws Unsuitable.
  Problem(Input given, const Settings& settings);

  Index columns() const { return std::ssize(largest_b_); }
  bool has_matrix_of_b() const { return input.b && input.b->is_matrix; }
  /// Empty for A * ones.
  std::span<const double> b(Index column) const;
  /// Empty for 0.
  std::span<const double> guess(Index column) const;
  double scale(Index column) const { return scale_to_one(largest_b_[column]); }
  /// False if it has converged, or stalled where the rounding of A x hides any gain.
  bool could_improve(Index column, const Answer& answer) const;

  bool is_small() const { return detail::is_small(*input.matrix); }
  /// How many columns may have their working vectors on a worker together.
  Index columns_at_once(const Plan& used) const;
  /// How much of a worker it takes.
  double share() const;

  Input input;
  Plan plan;
  /// What `plan` gave, if it has been tried on all the devices together.
  const Solution* tried = nullptr;

 private:
  double vectors_share(const Plan& used) const;

  std::vector<double> largest_b_;
};

}  // namespace pk::solve::detail
