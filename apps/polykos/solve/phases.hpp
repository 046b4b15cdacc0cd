#pragma once

#include <polykos/solve/system.hpp>
#include <polykos/workload/digest.hpp>

// The solvers, as lists of phases. A phase does something to each row, and may add up two sums,
// from which its `conclude` sets the scalars. One team runs a small system's phases in one kernel,
// and a large system has a kernel for each.
//
// A phase may also `record` its sums in the system's memory, which one lane does before all
// conclude. One with `passes` goes over the rows so many times, each with its own sums.
namespace pk::solve::detail {

struct Sums {
  double first = 0;
  double second = 0;
};

/// Phases that run in order, for as long as the solve is at this stage.
template <Stage stage, class... Phase>
struct Phases {};

template <class Phase>
concept has_conclusion = requires(State& state) {
  Phase::conclude(System{}, state, Sums{});
};

template <class Phase>
concept has_record = requires {
  &Phase::record;
};

template <class Phase>
concept has_sums = has_conclusion<Phase> || has_record<Phase>;

template <class Phase>
concept has_passes = requires {
  &Phase::passes;
};

/// It multiplies its `operand` by A, so it needs rows that another device may own.
template <class Phase>
concept has_operand = requires {
  Phase::operand;
};

/// Sets a vector to A z.
template <Vector to>
struct Multiply {
  static constexpr Vector operand = Vector::z;

  template <class Values>
  POLYKOS_FUNCTION static void row(const System& s, const Values& z, Index i, Sums& /*sums*/) {
    const Index end = s.indptr[i + 1];
    double sum = 0;
    for (Index k = s.indptr[i]; k < end; ++k) sum = std::fma(s.data[k], z[s.indices[k]], sum);
    s[to][i] = sum;
  }
};

struct SetUp {
  POLYKOS_FUNCTION static void row(const System& s, const State& /*state*/, Index i, Sums& sums) {
    double row_sum = 0;
    double inverse = s.uniform_inverse;
    for (Index k = s.indptr[i]; k < s.indptr[i + 1]; ++k) {
      row_sum += s.data[k];
      if (s.indices[k] == i && s.preconditioner == Preconditioner::jacobi) inverse = 1 / s.data[k];
    }
    s[Vector::inverse_diagonal][i] = inverse;
    const double b = s.scale * (s.given_b != nullptr ? s.given_b[i] : row_sum);
    s[Vector::b][i] = b;
    s[Vector::x][i] = s.guess != nullptr ? s.scale * s.guess[i] : 0;
    sums.first = std::fma(b, b, sums.first);
  }
  POLYKOS_FUNCTION static void conclude(const System& /*s*/, State& state, Sums sums) {
    state.norm_of_b = std::sqrt(sums.first);
  }
};

/// Sets q to b - A x, as if in twice the precision. Near rounding error a plain evaluation may pass
/// by luck, or fail although this one passes, and a user may check either way, so both must pass.
struct TrueResidual {
  static constexpr Vector operand = Vector::x;

  template <class Values>
  POLYKOS_FUNCTION static void row(const System& s, const Values& xs, Index i, Sums& sums) {
    double sum = 0;
    double lost = 0;
    for (Index k = s.indptr[i]; k < s.indptr[i + 1]; ++k) {
      const double x = xs[s.indices[k]];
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

/// Starts any recurrence from the residual in q.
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
    state.column = 0;
    // GMRES restarts as a matter of course, and may rightly gain little each time.
    state.judge_true_residual(sums.first, s.method == Method::gmres ? 0.999 : 0.9);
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

}  // namespace pk::solve::detail
