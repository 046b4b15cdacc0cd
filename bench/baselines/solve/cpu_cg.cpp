#include "baselines/solve/cpu_cg.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>

// The program may run on another CPU than the one that built it.
#ifdef __x86_64__
#define FOR_THIS_CPU __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define FOR_THIS_CPU
#endif

namespace pk::bench {
namespace {

// Half a slice. Two of them make two chains of additions, and fill AVX2's registers.
using Four [[gnu::vector_size(32), gnu::may_alias]] = double;

Four* fours_of(std::vector<CpuCg::Slice<double>>& slices) {
  return reinterpret_cast<Four*>(slices.data());
}

double total_of(const Four& a, const Four& b) {
  const Four sum = a + b;
  return (sum[0] + sum[1]) + (sum[2] + sum[3]);
}

}  // namespace

void CpuCg::arrange(const io::CsrMatrix& matrix) {
  const auto length_of = [&](Index row) {
    return static_cast<int>(matrix.indptr[row + 1] - matrix.indptr[row]);
  };
  std::vector<int> next_place(matrix.rows + 2);
  for (Index row = 0; row < matrix.rows; ++row) ++next_place[length_of(row) + 1];
  std::partial_sum(next_place.begin(), next_place.end(), next_place.begin());
  const Index slices = divide_up(matrix.rows, width);
  places_.resize(matrix.rows);
  slice_ends_.assign(slices, 0);
  for (Index row = 0; row < matrix.rows; ++row) {
    places_[row] = static_cast<std::uint16_t>(next_place[length_of(row)]++);
    int& longest = slice_ends_[places_[row] / width];
    longest = std::max(longest, length_of(row));
  }
  std::partial_sum(slice_ends_.begin(), slice_ends_.end(), slice_ends_.begin());

  columns_.assign(slice_ends_.back(), {});
  values_.assign(slice_ends_.back(), {});
  for (auto* vector : {&inverse_diagonal_, &x_, &r_, &p_, &q_}) vector->assign(slices, {});
  for (Index row = 0; row < matrix.rows; ++row) {
    const int slice = places_[row] / width;
    const int lane = places_[row] % width;
    int to = slice > 0 ? slice_ends_[slice - 1] : 0;
    for (Index k = matrix.indptr[row]; k < matrix.indptr[row + 1]; ++k, ++to) {
      columns_[to][lane] = places_[matrix.indices[k]];
      values_[to][lane] = matrix.data[k];
      r_[slice][lane] += matrix.data[k];
      if (matrix.indices[k] == row) inverse_diagonal_[slice][lane] = 1 / matrix.data[k];
    }
  }
}

FOR_THIS_CPU bool CpuCg::iterate(double rtol) {
  constexpr int most_iterations = 100000;
  const std::size_t fours = 2 * x_.size();
  const Four* values = fours_of(values_);
  const Four* inverse = fours_of(inverse_diagonal_);
  Four* x = fours_of(x_);
  Four* r = fours_of(r_);
  Four* p = fours_of(p_);
  Four* q = fours_of(q_);
  const auto* operand = reinterpret_cast<const double*>(p_.data());
  const Slice<std::uint16_t>* columns = columns_.data();
  const int* slice_ends = slice_ends_.data();

  // With alpha = 0, the first pass finds the norm of b and the first direction.
  double alpha = 0;
  double rho = 1;
  double goal = 0;
  for (int iteration = 0; iteration < most_iterations; ++iteration) {
    Four squares[2] = {};
    Four weighted[2] = {};
    for (std::size_t i = 0; i < fours; i += 2) {
      for (const int half : {0, 1}) {
        const Four residual = r[i + half] - alpha * q[i + half];
        squares[half] += residual * residual;
        weighted[half] += residual * residual * inverse[i + half];
        r[i + half] = residual;
      }
    }
    const double square = total_of(squares[0], squares[1]);
    const double next_rho = total_of(weighted[0], weighted[1]);
    const double beta = next_rho / rho;
    rho = next_rho;
    for (std::size_t i = 0; i < fours; ++i) {
      const Four direction = p[i];
      x[i] += alpha * direction;
      p[i] = beta * direction + inverse[i] * r[i];
    }
    if (iteration == 0) goal = rtol * rtol * square;
    if (square <= goal) return true;

    Four curvature[2] = {};
    for (std::size_t i = 0, k = 0; i < fours; i += 2) {
      Four low = {};
      Four high = {};
      for (const std::size_t end = slice_ends[i / 2]; k < end; ++k) {
        const Slice<std::uint16_t>& c = columns[k];
        low += values[2 * k] * Four{operand[c[0]], operand[c[1]], operand[c[2]], operand[c[3]]};
        high +=
            values[2 * k + 1] * Four{operand[c[4]], operand[c[5]], operand[c[6]], operand[c[7]]};
      }
      curvature[0] += low * p[i];
      curvature[1] += high * p[i + 1];
      q[i] = low;
      q[i + 1] = high;
    }
    alpha = rho / total_of(curvature[0], curvature[1]);
  }
  return false;
}

std::vector<double> CpuCg::solve(const io::CsrMatrix& matrix, double rtol) {
  if (matrix.rows != matrix.columns || matrix.rows < 1 || matrix.rows > 65536) {
    throw std::invalid_argument("the CPU's CG needs a square matrix of 1 to 65536 rows");
  }
  arrange(matrix);
  if (!iterate(rtol)) {
    throw std::runtime_error("CG did not converge; the matrix must be symmetric positive definite");
  }
  std::vector<double> x(matrix.rows);
  for (Index row = 0; row < matrix.rows; ++row) {
    x[row] = x_[places_[row] / width][places_[row] % width];
  }
  return x;
}

}  // namespace pk::bench
