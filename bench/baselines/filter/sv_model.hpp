#pragma once

#include <cstdint>
#include <vector>

namespace pk::bench {

/// Stochastic volatility: x' = mu + rho (x - mu) + sigma N(0, 1), observed as y ~ N(0, exp x).
/// The first state is drawn from the stationary distribution.
namespace sv {
inline constexpr double mu = -1.02;
inline constexpr double rho = 0.9702;
inline constexpr double sigma = 0.178;

double stationary_deviation();
}  // namespace sv

/// Observations simulated from the model, the same with every standard library.
std::vector<double> simulate_sv(int steps, std::uint64_t seed);

/// The series' log-likelihood by serial quadrature on a grid: no particles, no random numbers.
double sv_log_likelihood(const std::vector<double>& series);

}  // namespace pk::bench
