#include <fmt/format.h>

#include <algorithm>
#include <array>

#include <polykos/solve/plan.hpp>

namespace pk::solve::detail {
namespace {

/// Looks at the rows in order. Each column is then met from the top down, so the mirror image of
/// an entry is just past the last one in its row.
class SymmetryTest {
 public:
  explicit SymmetryTest(const io::CsrMatrix& matrix) : matrix_(matrix), next_(matrix.indptr) {}

  // Assembly often leaves a matrix symmetric only to rounding, which does CG no harm.
  bool passes_row(Index row, double diagonal) {
    const double tolerance = 1e-12 * std::fabs(diagonal);
    for (Index k = matrix_.indptr[row]; k < matrix_.indptr[row + 1]; ++k) {
      if (std::fabs(matrix_.data[k] - take(matrix_.indices[k], row)) > tolerance) return false;
    }
    return true;
  }

 private:
  double take(Index row, Index column) {
    Index& k = next_[row];
    const Index end = matrix_.indptr[row + 1];
    while (k < end && matrix_.indices[k] < column) ++k;
    return k < end && matrix_.indices[k] == column ? matrix_.data[k++] : 0;
  }

  const io::CsrMatrix& matrix_;
  std::vector<Index> next_;
};

struct RowSurvey {
  /// On the diagonal.
  Index zeros = 0;
  Index first_zero = 0;
  bool suits_cg = false;
  double largest_sum = 0;
};

// In one pass, since a device solves a small system in less time than a core takes for this.
RowSurvey survey_rows(const io::CsrMatrix& matrix, bool may_take_cg) {
  RowSurvey found{.suits_cg = may_take_cg};
  std::optional<SymmetryTest> symmetry;
  if (may_take_cg) symmetry.emplace(matrix);
  Index negatives = 0;
  for (Index row = 0; row < matrix.rows; ++row) {
    const Index end = matrix.indptr[row + 1];
    Index place = matrix.indptr[row];
    double sum = 0;
    for (Index k = place; k < end; ++k) {
      place += matrix.indices[k] < row ? 1 : 0;
      sum += matrix.data[k];
    }
    const double diagonal = place < end && matrix.indices[place] == row ? matrix.data[place] : 0;
    if (diagonal == 0 && found.zeros++ == 0) found.first_zero = row;
    if (diagonal < 0) ++negatives;
    found.suits_cg = found.suits_cg && symmetry->passes_row(row, diagonal);
    found.largest_sum = std::max(found.largest_sum, std::fabs(sum));
  }
  found.suits_cg = found.suits_cg && (negatives == 0 || negatives == matrix.rows);
  return found;
}

// A long basis makes GMRES robust, so it is as long as 8 MiB allow.
int restart_for(Index rows, const Settings& settings) {
  const Index size = std::max<Index>(rows, 1);
  const Index usual = std::clamp<Index>((Index{1} << 20) / size, 30, 300);
  return static_cast<int>(std::min(settings.restart.value_or(usual), size));
}

Plan plan_of(const io::CsrMatrix& matrix, Method method, Preconditioner preconditioner,
             const Settings& settings) {
  const Index rows = matrix.rows;
  Plan plan{
      {.rows = rows,
       .entries = std::ssize(matrix.data),
       .method = method,
       .preconditioner = preconditioner,
       .restart = method == Method::gmres ? restart_for(rows, settings) : 0},
      {.rtol = settings.rtol,
       .most_iterations = settings.most_iterations.value_or(std::max<Index>(10 * rows, 10000)),
       .most_stalled_iterations = std::max<Index>(rows, 500)}};
  plan.may_use_cusparse = prefers_cusparse(settings) && plan.outline.is_fused();
  if (plan.outline.is_fused() && is_small(matrix)) {
    plan.jagged = jagged_order(matrix.indptr);
    plan.outline.jagged.diagonals = static_cast<int>(plan.jagged.starts.size()) - 1;
    plan.outline.jagged.long_rows = plan.jagged.long_rows;
  }
  if (preconditioner != Preconditioner::jacobi) {
    plan.outline.uniform_inverse = scale_to_one(largest_of(matrix.data));
  }
  if (preconditioner == Preconditioner::block_jacobi) {
    plan.outline.block_rows = settings.block_rows;
    plan.inverse_blocks = inverse_blocks(matrix, settings.block_rows);
  }
  if (preconditioner == Preconditioner::ilu0) plan.factors = incomplete_lu(matrix);
  if (preconditioner == Preconditioner::lu) plan.factors = complete_lu(matrix);
  return plan;
}

Plan gmres_with_lu(const io::CsrMatrix& matrix, Preconditioner otherwise,
                   const Settings& settings) {
  try {
    return plan_of(matrix, Method::gmres, Preconditioner::lu, settings);
  } catch (const Unsuitable&) {
    return plan_of(matrix, Method::gmres, otherwise, settings);
  }
}

Plan plan_for(const io::CsrMatrix& matrix, const RowSurvey& survey, const Settings& settings) {
  Method method = settings.method;
  if (method == Method::automatic) method = survey.suits_cg ? Method::cg : Method::bicgstab;
  if (settings.method == Method::automatic && survey.zeros > 0) method = Method::gmres;

  Preconditioner preconditioner = settings.preconditioner;
  if (preconditioner == Preconditioner::automatic) {
    if (survey.zeros > 0 && method == Method::gmres) {
      return gmres_with_lu(matrix, Preconditioner::none, settings);
    }
    preconditioner = Preconditioner::jacobi;
  }
  if (preconditioner == Preconditioner::jacobi && survey.zeros > 0) {
    throw Unsuitable(Status::zero_diagonal,
                     fmt::format("the diagonal is zero in {} of {} rows, first in row {}, so the "
                                 "Jacobi preconditioner does not apply; try --precondition lu",
                                 survey.zeros, matrix.rows, survey.first_zero + 1));
  }
  return plan_of(matrix, method, preconditioner, settings);
}

}  // namespace

bool is_small(const io::CsrMatrix& matrix) {
  return matrix.rows <= most_small_rows && std::ssize(matrix.data) <= most_small_entries;
}

Plan first_plan(const io::CsrMatrix& matrix, const Settings& settings) {
  const RowSurvey survey = survey_rows(matrix, settings.method == Method::automatic);
  Plan plan = plan_for(matrix, survey, settings);
  plan.largest_row_sum = survey.largest_sum;
  return plan;
}

bool has_second_plan(const Plan& first, const Settings& settings) {
  // A limit that the user set is for the whole solve.
  if (settings.method != Method::automatic || settings.most_iterations) return false;
  return first.outline.method != Method::gmres ||
         (first.factors && settings.preconditioner == Preconditioner::automatic);
}

Plan second_plan(const io::CsrMatrix& matrix, const Plan& first, const Settings& settings) {
  if (settings.preconditioner != Preconditioner::automatic) {
    return plan_of(matrix, Method::gmres, settings.preconditioner, settings);
  }
  // A matrix that is singular but for rounding has factors, which are useless.
  if (first.factors) return plan_of(matrix, Method::gmres, Preconditioner::none, settings);
  return gmres_with_lu(matrix, Preconditioner::jacobi, settings);
}

bool prefers_cusparse(const Settings& settings) {
  return !settings.always_spreads && !settings.is_only_system && settings.method != Method::gmres &&
         (settings.preconditioner == Preconditioner::automatic ||
          settings.preconditioner == Preconditioner::jacobi);
}

double largest_of(std::span<const double> values) {
  double largest = 0;
  for (const double value : values) largest = std::max(largest, std::fabs(value));
  return largest;
}

double scale_to_one(double size) {
  return size > 0 ? std::ldexp(1.0, -std::clamp(std::ilogb(size), -1000, 1000)) : 1;
}

std::string_view name_of(Status status) {
  constexpr std::array names{"converged",     "breakdown",   "stagnation", "iteration_limit",
                             "zero_diagonal", "wrong_shape", "unreadable", "out_of_memory",
                             "failed",        "interrupted"};
  return names[static_cast<int>(status)];
}

std::string_view name_of(Method method) {
  return std::array{"auto", "cg", "bicgstab", "gmres"}[static_cast<int>(method)];
}

std::string_view name_of(Preconditioner preconditioner) {
  constexpr std::array names{"auto", "none", "jacobi", "block-jacobi", "ilu0", "lu"};
  return names[static_cast<int>(preconditioner)];
}

}  // namespace pk::solve::detail
