#pragma once

#include <polykos/solve/phases.hpp>

// The phases of CG and BiCGStab. A diagonal preconditioner is fused into them.
namespace pk::solve::detail {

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

// CG for a preconditioner that is a phase of its own, and leaves its result in t.

struct CgWeigh {
  POLYKOS_FUNCTION static void row(const System& s, const State& /*state*/, Index i, Sums& sums) {
    sums.first = std::fma(s[Vector::r][i], s[Vector::t][i], sums.first);
  }
  POLYKOS_FUNCTION static void conclude(const System& /*s*/, State& state, Sums sums) {
    state.beta = state.column == 0 ? 0 : state.step(sums.first, state.rho);
    state.rho = sums.first;
    state.column = 1;
  }
};

struct CgAim {
  POLYKOS_FUNCTION static void row(const System& s, const State& state, Index i, Sums& /*sums*/) {
    s[Vector::z][i] = std::fma(state.beta, s[Vector::z][i], s[Vector::t][i]);
  }
};

struct CgAdvance {
  POLYKOS_FUNCTION static void row(const System& s, const State& state, Index i, Sums& sums) {
    const double x = std::fma(state.alpha, s[Vector::z][i], s[Vector::x][i]);
    const double r = std::fma(-state.alpha, s[Vector::q][i], s[Vector::r][i]);
    s[Vector::x][i] = x;
    s[Vector::r][i] = r;
    sums.first = std::fma(r, r, sums.first);
  }
  POLYKOS_FUNCTION static void conclude(const System& /*s*/, State& state, Sums sums) {
    ++state.iterations;
    state.judge_recurrence(sums.first);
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

}  // namespace pk::solve::detail
