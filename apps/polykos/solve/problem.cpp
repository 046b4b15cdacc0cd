#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <utility>

#include <polykos/solve/problem.hpp>

namespace pk::solve::detail {
namespace {

constexpr double systems_per_worker = 96;
constexpr double entries_per_worker = systems_per_worker * (1 << 14);
constexpr double vector_values_per_worker = 1 << 24;

// The devices judge a scaled x, and would not see what underflows when it is scaled back.
void require_x_in_range(double largest_a, double largest_b) {
  if (largest_b == 0 || largest_b / largest_a >= std::numeric_limits<double>::min()) return;
  throw Unsuitable(Status::breakdown,
                   fmt::format("the matrix reaches {:g} and the right-hand side only {:g}, so x "
                               "may be too small for float64; rescale the system",
                               largest_a, largest_b));
}

// Rows that sum to 0, as a Laplacian's do, leave only their rounding errors in A * ones.
void require_usable_row_sums(const io::CsrMatrix& matrix, double largest_b) {
  if (std::isinf(largest_b)) {
    throw Unsuitable(
        Status::breakdown,
        "the default right-hand side, A * ones, overflows float64; rescale the matrix");
  }
  if (largest_b == 0) return;
  for (Index row = 0; row < matrix.rows; ++row) {
    double sum = 0;
    double rounding = 0;
    for (Index k = matrix.indptr[row]; k < matrix.indptr[row + 1]; ++k) {
      sum += matrix.data[k];
      rounding += std::numeric_limits<double>::epsilon() * std::fabs(matrix.data[k]);
    }
    if (std::fabs(sum) > rounding) return;
  }
  throw Unsuitable(
      Status::breakdown,
      "every row sums to 0, so the default right-hand side, A * ones, is only rounding "
      "error; give --rhs");
}

}  // namespace

Problem::Problem(Input given, const Settings& settings)
    : input(std::move(given)), plan(first_plan(*input.matrix, settings)) {
  if (!input.b) {
    largest_b_.push_back(plan.largest_row_sum);
    require_usable_row_sums(*input.matrix, largest_b_.front());
    return;
  }
  const double largest_a = largest_of(input.matrix->data);
  for (Index column = 0; column < input.b->count; ++column) {
    largest_b_.push_back(largest_of((*input.b)[column]));
    require_x_in_range(largest_a, largest_b_.back());
  }
}

std::span<const double> Problem::b(Index column) const {
  return input.b ? (*input.b)[column] : std::span<const double>{};
}

std::span<const double> Problem::guess(Index column) const {
  // Only x = 0 meets a goal that is relative to b = 0.
  if (!input.guess || largest_b_[column] == 0) return {};
  return (*input.guess)[input.guess->count == 1 ? 0 : column];
}

bool Problem::could_improve(Index column, const Answer& answer) const {
  const State& state = *answer.state;
  if (state.status == Status::converged) return false;
  // An x that has run away has large rounding errors too.
  if (state.status != Status::stagnation || state.residual > 1e-4) return true;
  const io::CsrMatrix& a = *input.matrix;
  const double unit = scale(column);
  double square = 0;
  for (Index row = 0; row < a.rows; ++row) {
    double sum = 0;
    for (Index k = a.indptr[row]; k < a.indptr[row + 1]; ++k) {
      sum += std::fabs(a.data[k] * answer.x[a.indices[k]]) * unit;
    }
    square += sum * sum;
  }
  return state.residual * state.norm_of_b >
         std::numeric_limits<double>::epsilon() * std::sqrt(square);
}

Index Problem::columns_at_once(const Plan& used) const {
  if (!is_small()) return 1;
  const auto fitting = static_cast<Index>(1 / vectors_share(used));
  return std::clamp<Index>(fitting, 1, columns());
}

double Problem::vectors_share(const Plan& used) const {
  const Index values =
      used.outline.vector_count() * (input.matrix->rows + 32) + used.outline.extra_size();
  return static_cast<double>(values) / vector_values_per_worker;
}

double Problem::share() const {
  if (!is_small()) return 1;
  return static_cast<double>(columns()) *
         std::max({1 / systems_per_worker, vectors_share(plan),
                   static_cast<double>(input.matrix->data.size()) / entries_per_worker});
}

}  // namespace pk::solve::detail
