#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <queue>
#include <span>

#include <polykos/solve/factors.hpp>
#include <polykos/solve/settings.hpp>

namespace pk::solve::detail {
namespace {

bool is_usable_pivot(double pivot) { return std::isfinite(pivot) && std::isfinite(1 / pivot); }

/// Gauss-Jordan with row pivoting, on rows that hold a block and then the identity.
bool invert_beside(std::vector<std::vector<double>>& rows) {
  for (auto pivot = rows.begin(); pivot != rows.end(); ++pivot) {
    const Index column = pivot - rows.begin();
    std::iter_swap(pivot, std::ranges::max_element(pivot, rows.end(), {}, [&](const auto& row) {
                     return std::fabs(row[column]);
                   }));
    const double divisor = (*pivot)[column];
    if (!is_usable_pivot(divisor)) return false;
    for (double& value : *pivot) value /= divisor;
    for (std::vector<double>& row : rows) {
      const double factor = row[column];
      if (&row == &*pivot || factor == 0) continue;
      for (std::size_t k = 0; k < row.size(); ++k) row[k] -= factor * (*pivot)[k];
    }
  }
  return true;
}

void append(StoredTriangle& triangle, std::int32_t column, double value) {
  triangle.indices.push_back(column);
  triangle.data.push_back(value);
}

void end_step(StoredFactors& factors, std::int32_t row, std::int32_t column, double pivot) {
  factors.lower.indptr.push_back(std::ssize(factors.lower.data));
  factors.upper.indptr.push_back(std::ssize(factors.upper.data));
  factors.rows.push_back(row);
  factors.columns.push_back(column);
  factors.pivots.push_back(pivot);
}

void sort_into_levels(StoredTriangle& triangle, std::span<const std::int32_t> columns,
                      bool is_backward) {
  const Index steps = std::ssize(columns);
  std::vector<std::int32_t> level_of_column(steps);
  std::vector<Index>& starts = triangle.level_starts;
  for (Index turn = 0; turn < steps; ++turn) {
    const Index step = is_backward ? steps - 1 - turn : turn;
    std::int32_t level = 0;
    for (Index k = triangle.indptr[step]; k < triangle.indptr[step + 1]; ++k) {
      level = std::max(level, level_of_column[triangle.indices[k]] + 1);
    }
    level_of_column[columns[step]] = level;
    if (level == std::ssize(starts)) starts.push_back(0);
    ++starts[level];
  }
  starts.push_back(0);
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  triangle.steps_by_level.resize(steps);
  for (auto step = static_cast<std::int32_t>(steps - 1); step >= 0; --step) {
    triangle.steps_by_level[--starts[level_of_column[columns[step]]]] = step;
  }
}

StoredFactors with_levels(StoredFactors factors) {
  sort_into_levels(factors.lower, factors.columns, false);
  sort_into_levels(factors.upper, factors.columns, true);
  return factors;
}

/// The rows in reverse breadth-first order, where rows that share a column are neighbours. That
/// bounds the fill whichever columns the pivots take.
std::vector<std::int32_t> rows_for_little_fill(const io::CsrMatrix& matrix) {
  std::vector<std::vector<std::int32_t>> rows_of_column(matrix.columns);
  for (std::int32_t row = 0; row < matrix.rows; ++row) {
    for (Index k = matrix.indptr[row]; k < matrix.indptr[row + 1]; ++k) {
      rows_of_column[matrix.indices[k]].push_back(row);
    }
  }
  std::vector<std::int32_t> order;
  std::vector<bool> is_listed(matrix.rows);
  const auto list = [&](std::int32_t row) {
    if (!is_listed[row]) order.push_back(row);
    is_listed[row] = true;
  };
  std::size_t next = 0;
  for (std::int32_t seed = 0; seed < matrix.rows; ++seed) {
    for (list(seed); next < order.size(); ++next) {
      for (Index k = matrix.indptr[order[next]]; k < matrix.indptr[order[next] + 1]; ++k) {
        std::ranges::for_each(rows_of_column[matrix.indices[k]], list);
        rows_of_column[matrix.indices[k]].clear();
      }
    }
  }
  std::ranges::reverse(order);
  return order;
}

/// Eliminates one row after another, each with its largest remaining entry as the pivot.
class Elimination {
 public:
  explicit Elimination(const io::CsrMatrix& matrix)
      : matrix_(matrix),
        values_(matrix.rows),
        last_row_(matrix.rows, -1),
        step_of_column_(matrix.rows, -1) {}

  StoredFactors run() && {
    for (const std::int32_t row : rows_for_little_fill(matrix_)) {
      reduce(row);
      take_pivot(row);
      if (operations_ > most_operations ||
          std::ssize(factors_.lower.data) + std::ssize(factors_.upper.data) > most_entries) {
        throw Unsuitable(Status::out_of_memory,
                         "the LU factors need over 2^26 entries or 2^31 operations; try "
                         "--precondition ilu0");
      }
    }
    return with_levels(std::move(factors_));
  }

 private:
  static constexpr Index most_entries = Index{1} << 26;
  static constexpr Index most_operations = Index{1} << 31;

  double& entry(std::int32_t row, std::int32_t column) {
    if (last_row_[column] != row) {
      last_row_[column] = row;
      values_[column] = 0;
      const std::int32_t step = step_of_column_[column];
      step >= 0 ? steps_.push(step) : open_columns_.push_back(column);
    }
    return values_[column];
  }

  void reduce(std::int32_t row) {
    for (Index k = matrix_.indptr[row]; k < matrix_.indptr[row + 1]; ++k) {
      entry(row, matrix_.indices[k]) = matrix_.data[k];
    }
    const StoredTriangle& upper = factors_.upper;
    while (!steps_.empty()) {
      const std::int32_t step = steps_.top();
      steps_.pop();
      const double factor = values_[factors_.columns[step]] / factors_.pivots[step];
      if (factor == 0) continue;
      append(factors_.lower, factors_.columns[step], factor);
      operations_ += upper.indptr[step + 1] - upper.indptr[step];
      for (Index k = upper.indptr[step]; k < upper.indptr[step + 1]; ++k) {
        entry(row, upper.indices[k]) -= factor * upper.data[k];
      }
    }
  }

  void take_pivot(std::int32_t row) {
    const auto best = std::ranges::max_element(
        open_columns_, {}, [&](std::int32_t column) { return std::fabs(values_[column]); });
    if (best == open_columns_.end() || !is_usable_pivot(values_[*best])) {
      throw Unsuitable(
          Status::breakdown,
          fmt::format("the matrix is singular: LU finds no pivot in row {}", Index{row} + 1));
    }
    for (const std::int32_t column : open_columns_) {
      if (column != *best && values_[column] != 0) append(factors_.upper, column, values_[column]);
    }
    step_of_column_[*best] = static_cast<std::int32_t>(factors_.pivots.size());
    end_step(factors_, row, *best, values_[*best]);
    open_columns_.clear();
  }

  const io::CsrMatrix& matrix_;
  StoredFactors factors_;
  /// By column. A value belongs to the current row only if `last_row_` says so.
  std::vector<double> values_;
  std::vector<std::int32_t> last_row_;
  std::vector<std::int32_t> step_of_column_;
  /// The current row's entries: the steps that will eliminate some, and the columns of the rest.
  std::priority_queue<std::int32_t, std::vector<std::int32_t>, std::greater<>> steps_;
  std::vector<std::int32_t> open_columns_;
  Index operations_ = 0;
};

}  // namespace

std::vector<double> inverse_blocks(const io::CsrMatrix& matrix, int block_rows) {
  std::vector<double> inverses(matrix.rows * block_rows);
  std::vector<std::vector<double>> block;
  for (Index first = 0; first < matrix.rows; first += block_rows) {
    const Index size = std::min<Index>(block_rows, matrix.rows - first);
    block.assign(size, std::vector<double>(2 * size));
    for (Index i = 0; i < size; ++i) {
      block[i][size + i] = 1;
      for (Index k = matrix.indptr[first + i]; k < matrix.indptr[first + i + 1]; ++k) {
        const Index j = matrix.indices[k] - first;
        if (j >= 0 && j < size) block[i][j] = matrix.data[k];
      }
    }
    if (!invert_beside(block)) {
      throw Unsuitable(Status::zero_diagonal,
                       fmt::format("the diagonal block of rows {} to {} is singular, so "
                                   "block-jacobi does not apply; try --precondition lu",
                                   first + 1, first + size));
    }
    for (Index i = 0; i < size; ++i) {
      std::copy_n(block[i].begin() + size, size, inverses.begin() + (first + i) * block_rows);
    }
  }
  return inverses;
}

StoredFactors incomplete_lu(const io::CsrMatrix& matrix) {
  StoredFactors factors;
  const StoredTriangle& upper = factors.upper;
  // Fill lands in columns that the row does not store, which are never read.
  std::vector<double> values(matrix.rows);
  for (std::int32_t row = 0; row < matrix.rows; ++row) {
    const Index end = matrix.indptr[row + 1];
    values[row] = 0;
    for (Index k = matrix.indptr[row]; k < end; ++k) values[matrix.indices[k]] = matrix.data[k];
    for (Index k = matrix.indptr[row]; k < end; ++k) {
      const std::int32_t column = matrix.indices[k];
      if (column > row) append(factors.upper, column, values[column]);
      if (column >= row) continue;
      const double factor = values[column] / factors.pivots[column];
      append(factors.lower, column, factor);
      for (Index u = upper.indptr[column]; u < upper.indptr[column + 1]; ++u) {
        values[upper.indices[u]] -= factor * upper.data[u];
      }
    }
    if (!is_usable_pivot(values[row])) {
      throw Unsuitable(Status::zero_diagonal,
                       fmt::format("the pivot is {:g} in row {}, so ilu0 does not apply; try "
                                   "--precondition lu",
                                   values[row], Index{row} + 1));
    }
    end_step(factors, row, row, values[row]);
  }
  return with_levels(std::move(factors));
}

StoredFactors complete_lu(const io::CsrMatrix& matrix) { return Elimination(matrix).run(); }

}  // namespace pk::solve::detail
