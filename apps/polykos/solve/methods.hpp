#pragma once

#include <polykos/solve/gmres.hpp>
#include <polykos/solve/recurrences.hpp>

// Each method's list of phases.
namespace pk::solve::detail {

/// Applies the preconditioner. With triangular factors, whoever runs it substitutes instead.
template <Vector from, Vector to>
struct Precondition {
  POLYKOS_FUNCTION static void row(const System& s, const State& /*state*/, Index i,
                                   Sums& /*sums*/) {
    if (s.preconditioner != Preconditioner::block_jacobi) {
      s[to][i] = s[Vector::inverse_diagonal][i] * s[from][i];
      return;
    }
    const Index first = i - i % s.block_rows;
    const double* inverse = s.inverse_blocks + i * s.block_rows;
    double sum = 0;
    for (Index k = 0; k < s.block_rows && first + k < s.rows; ++k) {
      sum = std::fma(inverse[k], s[from][first + k], sum);
    }
    s[to][i] = sum;
  }
};

/// One step of forward or back substitution, by its position in the levels.
template <Side side>
POLYKOS_FUNCTION void substitute(const Factors& factors, Index position, const double* from,
                                 double* to) {
  const Triangle& triangle = factors.triangle(side);
  const Index step = triangle.steps_by_level[position];
  const Index column = factors.columns[step];
  double sum = side == Side::lower ? from[factors.rows[step]] : to[column];
  for (Index k = triangle.indptr[step]; k < triangle.indptr[step + 1]; ++k) {
    sum = std::fma(-triangle.data[k], to[triangle.indices[k]], sum);
  }
  to[column] = side == Side::lower ? sum : sum / factors.pivots[step];
}

using Begin = Phases<Stage::checking, SetUp>;
using Check = Phases<Stage::checking, TrueResidual, Restart>;
using End = Phases<Stage::finished, Unscale>;

using FusedCg = Phases<Stage::iterating, Multiply<Vector::q>, CgLength, CgDescend, CgTurn>;
using FusedBiCgStab = Phases<Stage::iterating, Multiply<Vector::q>, BiLength, BiHalfStep,
                             Multiply<Vector::t>, BiStabilize, BiFullStep, BiTurn>;

using Cg = Phases<Stage::iterating, Precondition<Vector::r, Vector::t>, CgWeigh, CgAim,
                  Multiply<Vector::q>, CgLength, CgAdvance>;
using BiCgStab = Phases<Stage::iterating, Precondition<Vector::p, Vector::z>, Multiply<Vector::q>,
                        BiLength, BiHalfStep, Precondition<Vector::r, Vector::z>,
                        Multiply<Vector::t>, BiStabilize, BiFullStep, BiTurn>;
using Gmres =
    Phases<Stage::iterating, GmresExtend, Precondition<Vector::p, Vector::z>, Multiply<Vector::q>,
           GmresProject<true>, GmresSubtract, GmresProject<false>, GmresRotate>;
/// Brings x up to date for a check.
using GmresUpdate = Phases<Stage::checking, GmresMinimize, GmresCombine,
                           Precondition<Vector::p, Vector::z>, GmresAdvance>;

}  // namespace pk::solve::detail
