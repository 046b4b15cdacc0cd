#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include <polykos/solve/problem.hpp>

namespace pk::solve::detail {
namespace {

constexpr Index most_small_rows = 8192;
constexpr Index most_small_entries = Index{1} << 17;
constexpr double entries_per_worker = 1 << 19;
constexpr double systems_per_worker = 64;

double entry_at(const io::CsrMatrix& matrix, Index row, Index column) {
  const auto first = matrix.indices.begin();
  const auto end = first + matrix.indptr[row + 1];
  const auto found = std::lower_bound(first + matrix.indptr[row], end, column);
  return found != end && *found == column ? matrix.data[found - first] : 0;
}

void require_square(const io::CsrMatrix& matrix, std::optional<std::span<const double>> b) {
  if (matrix.rows != matrix.columns) {
    throw Unsuitable(Status::wrong_shape, fmt::format("the matrix is {} x {}, and must be square",
                                                      matrix.rows, matrix.columns));
  }
  if (b && std::ssize(*b) != matrix.rows) {
    throw Unsuitable(Status::wrong_shape,
                     fmt::format("the matrix has {} rows, but the right-hand side has {} values",
                                 matrix.rows, b->size()));
  }
}

// Assembly often leaves a matrix symmetric only to rounding, which does CG no harm.
bool row_is_symmetric(const io::CsrMatrix& matrix, Index row, double diagonal) {
  const double tolerance = 1e-12 * std::fabs(diagonal);
  for (Index k = matrix.indptr[row]; k < matrix.indptr[row + 1]; ++k) {
    if (matrix.indices[k] == row) continue;
    if (std::fabs(matrix.data[k] - entry_at(matrix, matrix.indices[k], row)) > tolerance) {
      return false;
    }
  }
  return true;
}

// The devices judge a scaled x, and would not see what underflows when it is scaled back.
void require_x_in_range(const io::CsrMatrix& matrix, double largest_b) {
  double largest_a = 0;
  for (const double entry : matrix.data) largest_a = std::max(largest_a, std::fabs(entry));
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

Problem::Problem(io::CsrMatrix a, std::optional<std::span<const double>> b, Method wanted)
    : matrix(std::move(a)), given_b(b), method(wanted) {
  require_square(matrix, b);
  Index zeros = 0;
  Index first_zero = 0;
  Index negatives = 0;
  bool is_symmetric = wanted == Method::automatic;
  double largest_b = 0;
  for (Index row = 0; row < matrix.rows; ++row) {
    const double diagonal = entry_at(matrix, row, row);
    if (diagonal == 0 && zeros++ == 0) first_zero = row;
    if (diagonal < 0) ++negatives;
    is_symmetric = is_symmetric && row_is_symmetric(matrix, row, diagonal);
    const auto data = matrix.data.begin();
    const double value =
        b ? (*b)[row]
          : std::accumulate(data + matrix.indptr[row], data + matrix.indptr[row + 1], 0.0);
    largest_b = std::max(largest_b, std::fabs(value));
  }
  if (zeros > 0) {
    throw Unsuitable(Status::zero_diagonal,
                     fmt::format("the diagonal is zero in {} of {} rows, first in row {}, so the "
                                 "Jacobi preconditioner does not apply",
                                 zeros, matrix.rows, first_zero + 1));
  }
  if (b) require_x_in_range(matrix, largest_b);
  if (!b) require_usable_row_sums(matrix, largest_b);
  if (wanted == Method::automatic) {
    const bool may_be_definite = negatives == 0 || negatives == matrix.rows;
    method = is_symmetric && may_be_definite ? Method::cg : Method::bicgstab;
  }
  if (largest_b > 0) scale = std::ldexp(1.0, -std::clamp(std::ilogb(largest_b), -1000, 1000));
}

bool Problem::is_small() const {
  return matrix.rows <= most_small_rows && std::ssize(matrix.data) <= most_small_entries;
}

double Problem::share() const {
  if (!is_small()) return 1;
  return std::max(1 / systems_per_worker,
                  static_cast<double>(matrix.data.size()) / entries_per_worker);
}

}  // namespace pk::solve::detail
