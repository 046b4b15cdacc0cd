#pragma once

#include <cmath>
#include <cstdint>

#include <polykos/support/index.hpp>

namespace pk::solve::detail {

// Checkpoints hold the numbers of these three.
enum class Method { automatic, cg, bicgstab, gmres };
enum class Preconditioner { automatic, none, jacobi, block_jacobi, ilu0, lu };

enum class Status {
  converged,
  breakdown,
  stagnation,
  iteration_limit,
  // The host finds these.
  zero_diagonal,
  wrong_shape,
  unreadable,
  out_of_memory,
  failed,
  interrupted
};

/// A solve alternates between iterating and checking the true residual, which restarts it.
enum class Stage { checking, iterating, finished };

/// The scalars of one solve. They stay on the device.
struct State {
  /// Restarts in a row that may fail to lower the true residual enough.
  static constexpr int most_failed_restarts = 8;

  double rtol = 0;
  Index most_iterations = 0;
  /// Iterations without a new lowest residual before a restart.
  Index most_stalled_iterations = 0;

  Stage stage = Stage::checking;
  /// While unfinished, the cause to report should the solve give up at its next check.
  Status status = Status::stagnation;
  int failed_restarts = 0;
  /// Which random shadow residual BiCGStab's next restart takes, or 0 for the residual itself.
  std::uint32_t shadow_draw = 0;
  /// Steps since the last restart, for the recurrences that count them.
  int column = 0;
  Index iterations = 0;
  Index last_progress = 0;
  double norm_of_b = 0;
  /// |b - A x| / |b| at the last check.
  double residual = 0;
  double lowest_residual = HUGE_VAL;
  /// Squared norms, of the recurrence's residual at its lowest and of the last restart's.
  double lowest_square = 0;
  double restart_square = 0;
  /// The last check's squared residual, without compensated sums.
  double plain_square = 0;
  double rho = 0;
  double alpha = 0;
  double beta = 0;
  double omega = 0;

  // NOLINTNEXTLINE(misc-redundant-expression): the difference is NaN unless the value is finite.
  POLYKOS_FUNCTION static bool is_finite(double value) { return value - value == 0; }

  POLYKOS_FUNCTION void pause(Status cause) {
    if (stage != Stage::iterating) return;
    stage = Stage::checking;
    status = cause;
  }

  /// A step length, which ends the recurrence if it is useless. That keeps NaN out of x.
  POLYKOS_FUNCTION double step(double numerator, double denominator) {
    const double length = numerator / denominator;
    if (length == 0 || !is_finite(length)) pause(Status::breakdown);
    return length;
  }

  /// Pauses for a check if the recurrence's residual is small enough, or is getting nowhere.
  POLYKOS_FUNCTION void judge_recurrence(double square) {
    if (square < lowest_square) {
      lowest_square = square;
      last_progress = iterations;
    }
    const double goal = rtol * norm_of_b;
    if (!(square < 1e40 * restart_square)) pause(Status::breakdown);
    if (square <= goal * goal || iterations - last_progress >= most_stalled_iterations)
      pause(Status::stagnation);
    if (iterations >= most_iterations) pause(Status::iteration_limit);
  }

  /// Finishes, or restarts from the true residual. Only this can declare convergence. A restart
  /// has failed unless it brings the residual below the fraction `enough` of its lowest.
  POLYKOS_FUNCTION void judge_true_residual(double square, double enough) {
    const double larger = square < plain_square ? plain_square : square;
    residual = larger == 0 ? 0 : std::sqrt(larger) / norm_of_b;
    failed_restarts = residual < enough * lowest_residual ? 0 : failed_restarts + 1;
    if (failed_restarts == 0) lowest_residual = residual;
    lowest_square = restart_square = square;
    last_progress = iterations;
    stage = Stage::finished;
    if (residual <= rtol) {
      status = Status::converged;
    } else if (!is_finite(residual)) {
      status = Status::breakdown;
    } else if (iterations >= most_iterations) {
      status = Status::iteration_limit;
    } else if (failed_restarts < most_failed_restarts) {
      stage = Stage::iterating;
    }
  }

  /// With the residual as its shadow, BiCGStab may break down again after every restart, however
  /// good the matrix. Instead of giving up, it then goes on with a new random shadow each time.
  POLYKOS_FUNCTION void choose_next_shadow() {
    if (shadow_draw > 0) {
      ++shadow_draw;
    } else if (stage == Stage::finished && status == Status::breakdown && is_finite(residual)) {
      shadow_draw = 1;
      failed_restarts = 0;
      stage = Stage::iterating;
    }
  }
};

}  // namespace pk::solve::detail
