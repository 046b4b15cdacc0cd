#pragma once

#include <polykos/solve/phases.hpp>

// The phases of restarted GMRES. It is preconditioned on the right, so it minimises the true
// residual. Classical Gram-Schmidt, done twice, keeps the basis orthogonal with three sums over the
// devices an iteration. In the state, `beta` is the norm of q and `rho` the signed residual norm.
namespace pk::solve::detail {

/// The least-squares problem in the basis, which Givens rotations keep triangular.
class Projected {
 public:
  POLYKOS_FUNCTION explicit Projected(const System& s) : values_(s.projected), size_(s.restart) {}

  /// Of the basis vectors, in whichever combination is formed next.
  POLYKOS_FUNCTION double* weights() const { return values_; }
  POLYKOS_FUNCTION double* cosines() const { return values_ + size_; }
  POLYKOS_FUNCTION double* sines() const { return values_ + 2 * size_; }
  POLYKOS_FUNCTION double* right_side() const { return values_ + 3 * size_; }
  POLYKOS_FUNCTION double* column(int j) const { return values_ + (4 + j) * size_; }

 private:
  double* values_;
  Index size_;
};

/// Row i of the first `count` basis vectors, times their weights.
POLYKOS_FUNCTION double combination(const System& s, int count, Index i) {
  const double* weights = Projected(s).weights();
  double sum = 0;
  for (int k = 0; k < count; ++k) sum = std::fma(weights[k], s.basis(k)[i], sum);
  return sum;
}

/// Follows a check, which leaves the residual in q and its square in the state.
POLYKOS_FUNCTION double norm_of_q(const State& state) {
  return state.column == 0 ? std::sqrt(state.restart_square) : state.beta;
}

struct GmresExtend {
  POLYKOS_FUNCTION static void row(const System& s, const State& state, Index i, Sums& /*sums*/) {
    const double value = s[Vector::q][i] / norm_of_q(state);
    s.basis(state.column)[i] = value;
    s[Vector::p][i] = value;
  }
};

/// Projects q on the basis, two vectors in a pass.
template <bool is_first>
struct GmresProject {
  POLYKOS_FUNCTION static int passes(const State& state) { return state.column / 2 + 1; }
  POLYKOS_FUNCTION static void row(const System& s, const State& state, int pass, Index i,
                                   Sums& sums) {
    const double q = s[Vector::q][i];
    sums.first = std::fma(s.basis(2 * pass)[i], q, sums.first);
    if (2 * pass < state.column) sums.second = std::fma(s.basis(2 * pass + 1)[i], q, sums.second);
  }
  POLYKOS_FUNCTION static void record(const System& s, const State& state, int pass, Sums sums) {
    const Projected problem(s);
    double* column = problem.column(state.column);
    for (int k = 2 * pass; k < 2 * pass + 2 && k <= state.column; ++k) {
      const double weight = k == 2 * pass ? sums.first : sums.second;
      problem.weights()[k] = weight;
      column[k] = is_first ? weight : column[k] + weight;
    }
  }
};

struct GmresSubtract {
  POLYKOS_FUNCTION static void row(const System& s, const State& state, Index i, Sums& /*sums*/) {
    s[Vector::q][i] -= combination(s, state.column + 1, i);
  }
};

/// Subtracts once more, and rotates the new column into the triangle.
struct GmresRotate {
  POLYKOS_FUNCTION static double residual_before(const State& state) {
    return state.column == 0 ? norm_of_q(state) : state.rho;
  }
  POLYKOS_FUNCTION static void row(const System& s, const State& state, Index i, Sums& sums) {
    const double q = s[Vector::q][i] - combination(s, state.column + 1, i);
    s[Vector::q][i] = q;
    sums.first = std::fma(q, q, sums.first);
  }
  POLYKOS_FUNCTION static void record(const System& s, const State& state, int /*pass*/,
                                      Sums sums) {
    const Projected problem(s);
    const int j = state.column;
    double* column = problem.column(j);
    double square_above = 0;
    for (int k = 0; k < j; ++k) {
      const double cosine = problem.cosines()[k];
      const double sine = problem.sines()[k];
      const double upper = cosine * column[k] + sine * column[k + 1];
      column[k + 1] = cosine * column[k + 1] - sine * column[k];
      column[k] = upper;
      square_above += upper * upper;
    }
    const double square = column[j] * column[j] + sums.first;
    const double diagonal = std::sqrt(square);
    problem.cosines()[j] = column[j] / diagonal;
    problem.sines()[j] = std::sqrt(sums.first) / diagonal;
    problem.right_side()[j] = problem.cosines()[j] * residual_before(state);
    // A column that the earlier ones span, to rounding, would put only noise in x.
    column[j] = square > 1e-30 * square_above && State::is_finite(square) ? diagonal : 0;
  }
  POLYKOS_FUNCTION static void conclude(const System& s, State& state, Sums sums) {
    const Projected problem(s);
    ++state.iterations;
    if (problem.column(state.column)[state.column] == 0) return state.pause(Status::breakdown);
    state.rho = -problem.sines()[state.column] * residual_before(state);
    state.beta = std::sqrt(sums.first);
    ++state.column;
    state.judge_recurrence(state.rho * state.rho);
    if (state.column == s.restart) state.pause(Status::stagnation);
  }
};

/// Solves the triangle for the weights. It has no work on the rows.
struct GmresMinimize {
  POLYKOS_FUNCTION static void row(const System& /*s*/, const State& /*state*/, Index /*i*/,
                                   Sums& /*sums*/) {}
  POLYKOS_FUNCTION static void record(const System& s, const State& state, int /*pass*/,
                                      Sums /*sums*/) {
    const Projected problem(s);
    double* left = problem.right_side();
    for (int j = state.column - 1; j >= 0; --j) {
      const double* column = problem.column(j);
      const double weight = left[j] / column[j];
      problem.weights()[j] = weight;
      for (int k = 0; k < j; ++k) left[k] = std::fma(-weight, column[k], left[k]);
    }
  }
};

struct GmresCombine {
  POLYKOS_FUNCTION static void row(const System& s, const State& state, Index i, Sums& /*sums*/) {
    s[Vector::p][i] = combination(s, state.column, i);
  }
};

struct GmresAdvance {
  POLYKOS_FUNCTION static void row(const System& s, const State& /*state*/, Index i,
                                   Sums& /*sums*/) {
    s[Vector::x][i] += s[Vector::z][i];
  }
};

}  // namespace pk::solve::detail
