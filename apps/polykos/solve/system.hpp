#pragma once

#include <cstdint>

#include <polykos/solve/state.hpp>

namespace pk::solve::detail {

/// Beyond these a system is large.
inline constexpr Index most_small_rows = 8192;
inline constexpr Index most_small_entries = Index{1} << 17;

/// A system's working vectors. `z` is the preconditioned direction. GMRES's basis starts at `t`.
enum class Vector { x, b, inverse_diagonal, r, z, q, p, t, shadow };

enum class Side { lower, upper };

/// A triangular factor without its diagonal, with one compressed row for each step of elimination.
/// The steps of one level do not depend on each other.
struct Triangle {
  const Index* indptr = nullptr;
  const std::int32_t* indices = nullptr;
  const double* data = nullptr;
  const std::int32_t* steps_by_level = nullptr;
  const Index* level_starts = nullptr;
  Index levels = 0;
};

/// L and U in a device's memory. Each step eliminated one of A's columns with one of its rows, and
/// the triangles' indices are A's columns.
struct Factors {
  Triangle lower;
  Triangle upper;
  const std::int32_t* rows = nullptr;
  const std::int32_t* columns = nullptr;
  const double* pivots = nullptr;

  POLYKOS_FUNCTION const Triangle& triangle(Side side) const {
    return side == Side::lower ? lower : upper;
  }
};

/// An order for a small matrix's entries in which a team's lanes read neighbours, with no padding.
/// The rows take slots by falling length, and diagonal j holds the j-th entry of each that has one.
struct Jagged {
  static constexpr int bytes_per_entry = sizeof(double) + sizeof(std::uint16_t);
  /// A team may read so many entries past the last.
  static constexpr int overrun = 128;

  /// The row in each slot.
  const std::uint16_t* rows = nullptr;
  /// Where each diagonal starts, and the last one ends.
  const std::int32_t* starts = nullptr;
  int diagonals = 0;
  /// So many rows go on beyond the diagonals. They are fewer than a team's lanes.
  int long_rows = 0;
};

/// One system and one right-hand side in a device's memory. Its pointers take global indices, also
/// where the device has only some of the rows.
struct System {
  Index rows = 0;
  Index entries = 0;
  Method method = Method::cg;
  Preconditioner preconditioner = Preconditioner::jacobi;
  /// The length of GMRES's basis.
  int restart = 0;
  int block_rows = 0;
  /// It stands for the inverse diagonal unless the preconditioner is Jacobi's. It is a power of
  /// two, which changes no digit and keeps the squares of a product in range.
  double uniform_inverse = 1;
  /// A power of two that brings b near 1, so that squares neither overflow nor vanish.
  double scale = 1;
  const Index* indptr = nullptr;
  const std::int32_t* indices = nullptr;
  const double* data = nullptr;
  /// Null for b = A * ones.
  const double* given_b = nullptr;
  /// Null for x = 0.
  const double* guess = nullptr;
  /// For each row, the `block_rows` values of its row in its block's inverse.
  const double* inverse_blocks = nullptr;
  const Factors* factors = nullptr;
  /// For a small system whose method is fused.
  Jagged jagged{};
  double* vectors = nullptr;
  Index stride = 0;
  /// GMRES's least-squares problem.
  double* projected = nullptr;
  State* state = nullptr;
  /// Where a small system's x goes in the end.
  double* solution = nullptr;

  POLYKOS_FUNCTION double* operator[](Vector vector) const {
    return vectors + static_cast<Index>(vector) * stride;
  }
  POLYKOS_FUNCTION double* basis(int k) const { return (*this)[Vector::t] + k * stride; }
  /// Room for the jagged entries, in place of the least-squares problem that a fused method lacks.
  POLYKOS_FUNCTION double* spare_values() const { return projected; }

  /// Whether the preconditioner is part of the recurrence's own phases.
  POLYKOS_FUNCTION bool is_fused() const {
    return method != Method::gmres &&
           (preconditioner == Preconditioner::jacobi || preconditioner == Preconditioner::none);
  }
  Index vector_count() const {
    if (method == Method::gmres) return static_cast<Index>(Vector::t) + restart;
    return 1 + static_cast<Index>(method == Method::cg && is_fused() ? Vector::q : Vector::shadow);
  }
  Index projected_size() const { return Index{restart} * (restart + 4); }
  /// How many values follow the vectors.
  Index extra_size() const {
    if (jagged.diagonals == 0) return projected_size();
    return divide_up((entries + Jagged::overrun) * Jagged::bytes_per_entry, sizeof(double));
  }
  /// The most passes of any phase.
  int most_passes() const { return restart > 0 ? (restart + 1) / 2 : 1; }
};

}  // namespace pk::solve::detail
