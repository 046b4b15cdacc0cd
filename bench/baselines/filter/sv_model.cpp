#include "baselines/filter/sv_model.hpp"

#include <cmath>
#include <numbers>
#include <numeric>
#include <random>

namespace pk::bench {
namespace {

// The spacing is a third of sigma, where the trapezoid rule is exact to rounding for Gaussians.
constexpr int grid_points = 256;
constexpr double grid_deviations = 10;

double normal_density(double x, double mean, double deviation) {
  const double z = (x - mean) / deviation;
  return std::exp(-0.5 * z * z) / (deviation * std::sqrt(2 * std::numbers::pi));
}

double expected_next(double state) { return sv::mu + sv::rho * (state - sv::mu); }

// The standard fixes the engine's output, but not std::normal_distribution's.
double draw_normal(std::mt19937_64& engine) {
  const auto uniform = [&] { return (static_cast<double>(engine() >> 12) + 0.5) * 0x1p-52; };
  const double radius = std::sqrt(-2 * std::log(uniform()));
  return radius * std::cos(2 * std::numbers::pi * uniform());
}

}  // namespace

double sv::stationary_deviation() { return sigma / std::sqrt(1 - rho * rho); }

std::vector<double> simulate_sv(int steps, std::uint64_t seed) {
  std::mt19937_64 engine(seed);
  std::vector<double> series(steps);
  double state = sv::mu + sv::stationary_deviation() * draw_normal(engine);
  for (double& observation : series) {
    observation = std::exp(state / 2) * draw_normal(engine);
    state = expected_next(state) + sv::sigma * draw_normal(engine);
  }
  return series;
}

double sv_log_likelihood(const std::vector<double>& series) {
  const double spacing = 2 * grid_deviations * sv::stationary_deviation() / (grid_points - 1);
  const auto state = [&](int i) { return sv::mu + (i - 0.5 * (grid_points - 1)) * spacing; };

  std::vector<double> predicted(grid_points);
  std::vector<std::vector<double>> arrivals(grid_points, std::vector<double>(grid_points));
  for (int to = 0; to < grid_points; ++to) {
    predicted[to] = spacing * normal_density(state(to), sv::mu, sv::stationary_deviation());
    for (int from = 0; from < grid_points; ++from) {
      arrivals[to][from] =
          spacing * normal_density(state(to), expected_next(state(from)), sv::sigma);
    }
  }

  double log_likelihood = 0;
  std::vector<double> joint(grid_points);
  for (const double observation : series) {
    for (int i = 0; i < grid_points; ++i) {
      joint[i] = predicted[i] * normal_density(observation, 0, std::exp(state(i) / 2));
    }
    const double evidence = std::accumulate(joint.begin(), joint.end(), 0.0);
    log_likelihood += std::log(evidence);
    for (int i = 0; i < grid_points; ++i) {
      predicted[i] =
          std::inner_product(joint.begin(), joint.end(), arrivals[i].begin(), 0.0) / evidence;
    }
  }
  return log_likelihood;
}

}  // namespace pk::bench
