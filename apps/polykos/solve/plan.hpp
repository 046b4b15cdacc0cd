#pragma once

#include <optional>
#include <span>
#include <vector>

#include <polykos/solve/factors.hpp>
#include <polykos/solve/jagged.hpp>
#include <polykos/solve/settings.hpp>
#include <polykos/solve/system.hpp>

namespace pk::solve::detail {

/// A method and a preconditioner for one matrix. It depends on that and the settings alone.
struct Plan {
  /// Its sizes and choices, without any memory.
  System outline;
  State first_state;
  bool may_use_cusparse = false;
  std::vector<double> inverse_blocks{};
  std::optional<StoredFactors> factors{};
  StoredJagged jagged{};
  /// In a first plan, the largest magnitude in A * ones.
  double largest_row_sum = 0;
};

/// Whether one team solves it. This depends on the matrix alone, as its bits must.
bool is_small(const io::CsrMatrix& matrix);

/// For a square matrix. Throws Unsuitable if the preconditioner that was asked for does not apply.
Plan first_plan(const io::CsrMatrix& matrix, const Settings& settings);

/// Whether `auto` has something else to try if this plan fails.
bool has_second_plan(const Plan& first, const Settings& settings);
Plan second_plan(const io::CsrMatrix& matrix, const Plan& first, const Settings& settings);

/// Whether these settings leave the products of a large system to cuSPARSE, on a GPU.
bool prefers_cusparse(const Settings& settings);

double largest_of(std::span<const double> values);
/// A power of two that brings a number of this size near 1.
double scale_to_one(double size);

}  // namespace pk::solve::detail
