#pragma once

#include <polykos/solve/state.hpp>
#include <polykos/workload/digest.hpp>

// The solvers, as lists of phases. A phase does something to each row, and may add up two sums,
// from which its `conclude` sets the scalars. One team runs a small system's phases in one kernel,
// and a large system has a kernel for each.
namespace pk::solve::detail {

struct Sums {
  double first = 0;
  double second = 0;
};

/// Phases that run in order, for as long as the solve is at this stage.
template <Stage stage, class... Phase>
struct Phases {};

template <class Phase>
concept has_sums = requires(State& state) {
  Phase::conclude(System{}, state, Sums{});
};

/// Sets a vector to A z.
template <Vector to>
struct Multiply {
  POLYKOS_FUNCTION static void row(const System& s, const State& /*state*/, Index i,
                                   Sums& /*sums*/) {
    const double* values = s[Vector::z];
    const Index end = s.indptr[i + 1];
    double sum = 0;
    for (Index k = s.indptr[i]; k < end; ++k) sum = std::fma(s.data[k], values[s.indices[k]], sum);
    s[to][i] = sum;
  }
};

struct SetUp {
  POLYKOS_FUNCTION static void row(const System& s, const State& /*state*/, Index i, Sums& sums) {
    double row_sum = 0;
    for (Index k = s.indptr[i]; k < s.indptr[i + 1]; ++k) {
      row_sum += s.data[k];
      if (s.indices[k] == i) s[Vector::inverse_diagonal][i] = 1 / s.data[k];
    }
    const double b = s.scale * (s.given_b != nullptr ? s.given_b[i] : row_sum);
    s[Vector::b][i] = b;
    s[Vector::x][i] = 0;
    sums.first = std::fma(b, b, sums.first);
  }
  POLYKOS_FUNCTION static void conclude(const System& /*s*/, State& state, Sums sums) {
    state.norm_of_b = std::sqrt(sums.first);
  }
};

/// Sets q to b - A x, as if in twice the precision. Near rounding error a plain evaluation may pass
/// by luck, or fail although this one passes, and a user may check either way, so both must pass.
struct TrueResidual {
  POLYKOS_FUNCTION static void row(const System& s, const State& /*state*/, Index i, Sums& sums) {
    double sum = 0;
    double lost = 0;
    for (Index k = s.indptr[i]; k < s.indptr[i + 1]; ++k) {
      const double x = s[Vector::x][s.indices[k]];
      const double product = s.data[k] * x;
      const double next = sum + product;
      const double added = next - sum;
      lost += std::fma(s.data[k], x, -product) + ((sum - (next - added)) + (product - added));
      sum = next;
    }
    const double plain = s[Vector::b][i] - sum;
    s[Vector::q][i] = plain - lost;
    sums.first = std::fma(plain, plain, sums.first);
  }
  POLYKOS_FUNCTION static void conclude(const System& /*s*/, State& state, Sums sums) {
    state.plain_square = sums.first;
  }
};

/// Starts either recurrence from the residual in q.
struct Restart {
  /// About as long as the residual, which `is_orthogonal` counts on.
  POLYKOS_FUNCTION static double random_shadow(const System& s, const State& state, Index i) {
    const auto bits =
        static_cast<double>(workload::detail::digest_term(i, state.shadow_draw) >> 11);
    return (bits * 0x1p-52 - 1) * std::sqrt(3 * state.plain_square / static_cast<double>(s.rows));
  }
  POLYKOS_FUNCTION static void row(const System& s, const State& state, Index i, Sums& sums) {
    const double r = s[Vector::q][i];
    const double z = s[Vector::inverse_diagonal][i] * r;
    s[Vector::r][i] = r;
    s[Vector::z][i] = z;
    double partner = z;
    if (s.method == Method::bicgstab) {
      partner = state.shadow_draw == 0 ? r : random_shadow(s, state, i);
      s[Vector::p][i] = r;
      s[Vector::shadow][i] = partner;
    }
    sums = {std::fma(r, r, sums.first), std::fma(r, partner, sums.second)};
  }
  POLYKOS_FUNCTION static void conclude(const System& s, State& state, Sums sums) {
    state.rho = sums.second;
    state.judge_true_residual(sums.first);
    if (s.method == Method::bicgstab) state.choose_next_shadow();
  }
};

/// A solution beyond the range of doubles is no solution, whatever its scaled residual.
struct Unscale {
  POLYKOS_FUNCTION static void row(const System& s, const State& /*state*/, Index i, Sums& sums) {
    const double x = s[Vector::x][i] / s.scale;
    s[Vector::x][i] = x;
    if (!State::is_finite(x)) ++sums.first;
  }
  POLYKOS_FUNCTION static void conclude(const System& /*s*/, State& state, Sums sums) {
    if (sums.first == 0) return;
    state.status = Status::breakdown;
    state.residual = HUGE_VAL;
  }
};

struct CgLength {
  POLYKOS_FUNCTION static void row(const System& s, const State& /*state*/, Index i, Sums& sums) {
    sums.first = std::fma(s[Vector::z][i], s[Vector::q][i], sums.first);
  }
  POLYKOS_FUNCTION static void conclude(const System& /*s*/, State& state, Sums sums) {
    state.alpha = state.step(state.rho, sums.first);
  }
};

struct CgDescend {
  POLYKOS_FUNCTION static void row(const System& s, const State& state, Index i, Sums& sums) {
    const double x = std::fma(state.alpha, s[Vector::z][i], s[Vector::x][i]);
    const double r = std::fma(-state.alpha, s[Vector::q][i], s[Vector::r][i]);
    const double preconditioned = s[Vector::inverse_diagonal][i] * r;
    s[Vector::x][i] = x;
    s[Vector::r][i] = r;
    sums = {std::fma(r, r, sums.first), std::fma(r, preconditioned, sums.second)};
  }
  POLYKOS_FUNCTION static void conclude(const System& /*s*/, State& state, Sums sums) {
    ++state.iterations;
    state.judge_recurrence(sums.first);
    state.beta = state.step(sums.second, state.rho);
    state.rho = sums.second;
  }
};

struct CgTurn {
  POLYKOS_FUNCTION static void row(const System& s, const State& state, Index i, Sums& /*sums*/) {
    s[Vector::z][i] =
        std::fma(state.beta, s[Vector::z][i], s[Vector::inverse_diagonal][i] * s[Vector::r][i]);
  }
};

/// Whether a product with the shadow residual is lost in rounding. BiCGStab then needs a new one.
POLYKOS_FUNCTION bool is_orthogonal(const State& state, double product, double other_square) {
  return product * product <= 1e-32 * state.restart_square * other_square;
}

struct BiLength {
  POLYKOS_FUNCTION static void row(const System& s, const State& /*state*/, Index i, Sums& sums) {
    const double q = s[Vector::q][i];
    sums = {std::fma(s[Vector::shadow][i], q, sums.first), std::fma(q, q, sums.second)};
  }
  POLYKOS_FUNCTION static void conclude(const System& /*s*/, State& state, Sums sums) {
    state.alpha = state.step(state.rho, sums.first);
    if (is_orthogonal(state, sums.first, sums.second)) state.pause(Status::breakdown);
  }
};

struct BiHalfStep {
  POLYKOS_FUNCTION static void row(const System& s, const State& state, Index i, Sums& sums) {
    const double x = std::fma(state.alpha, s[Vector::z][i], s[Vector::x][i]);
    const double r = std::fma(-state.alpha, s[Vector::q][i], s[Vector::r][i]);
    s[Vector::z][i] = s[Vector::inverse_diagonal][i] * r;
    s[Vector::x][i] = x;
    s[Vector::r][i] = r;
    sums.first = std::fma(r, r, sums.first);
  }
  POLYKOS_FUNCTION static void conclude(const System& /*s*/, State& state, Sums sums) {
    ++state.iterations;
    state.judge_recurrence(sums.first);
  }
};

struct BiStabilize {
  POLYKOS_FUNCTION static void row(const System& s, const State& /*state*/, Index i, Sums& sums) {
    const double t = s[Vector::t][i];
    sums = {std::fma(t, s[Vector::r][i], sums.first), std::fma(t, t, sums.second)};
  }
  POLYKOS_FUNCTION static void conclude(const System& /*s*/, State& state, Sums sums) {
    state.omega = state.step(sums.first, sums.second);
  }
};

struct BiFullStep {
  POLYKOS_FUNCTION static void row(const System& s, const State& state, Index i, Sums& sums) {
    const double x = std::fma(state.omega, s[Vector::z][i], s[Vector::x][i]);
    const double r = std::fma(-state.omega, s[Vector::t][i], s[Vector::r][i]);
    sums = {std::fma(r, r, sums.first), std::fma(s[Vector::shadow][i], r, sums.second)};
    s[Vector::x][i] = x;
    s[Vector::r][i] = r;
  }
  POLYKOS_FUNCTION static void conclude(const System& /*s*/, State& state, Sums sums) {
    state.judge_recurrence(sums.first);
    if (is_orthogonal(state, sums.second, sums.first)) state.pause(Status::breakdown);
    state.beta = state.step(sums.second * state.alpha, state.rho * state.omega);
    state.rho = sums.second;
  }
};

struct BiTurn {
  POLYKOS_FUNCTION static void row(const System& s, const State& state, Index i, Sums& /*sums*/) {
    const double kept = std::fma(-state.omega, s[Vector::q][i], s[Vector::p][i]);
    const double p = std::fma(state.beta, kept, s[Vector::r][i]);
    s[Vector::z][i] = s[Vector::inverse_diagonal][i] * p;
    s[Vector::p][i] = p;
  }
};

using Begin = Phases<Stage::checking, SetUp>;
using Check = Phases<Stage::checking, TrueResidual, Restart>;
using Cg = Phases<Stage::iterating, Multiply<Vector::q>, CgLength, CgDescend, CgTurn>;
using BiCgStab = Phases<Stage::iterating, Multiply<Vector::q>, BiLength, BiHalfStep,
                        Multiply<Vector::t>, BiStabilize, BiFullStep, BiTurn>;
using End = Phases<Stage::finished, Unscale>;

}  // namespace pk::solve::detail
