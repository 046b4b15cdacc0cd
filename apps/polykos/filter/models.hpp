#pragma once

#include <cmath>
#include <numbers>

#include <polykos/kernels/random.hpp>

// A model is a struct that a kernel can capture, with these functions:
//
//   State initial(Random&)                        the state at the first observation
//   State move(State, Random&)                    the state one step later
//   double log_density(Observation, State)
//
// `move` and `log_density` may take a last parameter, `Index t`: the index of the observation, from
// 0, at which the step arrives or which is weighed. State is a number or a trivially copyable
// struct. Observation is double, unless the model has a member type of that name, made of doubles.
//
// The result has the mean and variance of each double of the state. A model with a function
// `quantities(State)` gets those of what it returns instead: a double, or a struct of them. A state
// that holds anything but doubles needs one.
namespace pk::filter {

/// x' = mu + rho (x - mu) + sigma N(0, 1), observed as y ~ N(0, exp x).
struct StochasticVolatility {
  /// The mean of x.
  double mu = -1.02;
  /// How much of its distance from the mean x keeps in a step; between -1 and 1.
  double rho = 0.9702;
  /// The standard deviation of a step's noise.
  double sigma = 0.178;

  /// The state at the first observation.
  POLYKOS_FUNCTION double initial(Random& random) const {
    return std::fma(sigma / std::sqrt(1 - rho * rho), random.normal(), mu);
  }

  /// The state one step later.
  POLYKOS_FUNCTION double move(double x, Random& random) const {
    return std::fma(sigma, random.normal(), std::fma(rho, x - mu, mu));
  }

  /// The log of the density of the observation `y` in state `x`.
  POLYKOS_FUNCTION double log_density(double y, double x) const {
    constexpr double log_two_pi = 1.8378770664093453;
    return -0.5 * std::fma(y * y, std::exp(-x), x + log_two_pi);
  }
};

/// A random walk, observed with Gaussian noise.
class LocalLevel {
 public:
  /// From the variances of an observation and of a step, and the first state's mean and variance.
  LocalLevel(double obs_var, double state_var, double init_mean, double init_var)
      : init_mean_(init_mean),
        init_deviation_(std::sqrt(init_var)),
        state_deviation_(std::sqrt(state_var)),
        curvature_(-0.5 / obs_var),
        log_peak_(-0.5 * std::log(2 * std::numbers::pi * obs_var)) {}

  /// The state at the first observation.
  POLYKOS_FUNCTION double initial(Random& random) const {
    return std::fma(init_deviation_, random.normal(), init_mean_);
  }

  /// The state one step later.
  POLYKOS_FUNCTION double move(double x, Random& random) const {
    return std::fma(state_deviation_, random.normal(), x);
  }

  /// The log of the density of the observation `y` in state `x`.
  POLYKOS_FUNCTION double log_density(double y, double x) const {
    return std::fma(curvature_, (y - x) * (y - x), log_peak_);
  }

 private:
  double init_mean_;
  double init_deviation_;
  double state_deviation_;
  double curvature_;
  double log_peak_;
};

/// Position and velocity in a plane, pushed by white-noise acceleration. The position is observed
/// with Gaussian noise; one coordinate of an observation may be missing.
class Tracking {
 public:
  /// Where the object is, and how it moves.
  struct State {
    ///@{
    /// The position and the velocity.
    double x, y, vx, vy;
    ///@}
  };
  /// Where it was seen.
  struct Observation {
    ///@{
    /// A coordinate, or NaN if it is missing.
    double x, y;
    ///@}
  };
  /// The noise, and what is known at the start.
  struct Parameters {
    /// The time between observations.
    double dt = 1;
    /// The variance of each observed coordinate.
    double obs_var = 1;
    /// What each velocity gains in variance in a unit of time.
    double state_var = 0.1;
    /// The state's mean at the first observation.
    State init_mean{};
    /// The variance of each coordinate of the position then.
    double init_var = 10;
    /// The same for the velocity.
    double init_velocity_var = 1;
  };

  /// It does not check the parameters.
  explicit Tracking(const Parameters& given)
      : dt_(given.dt),
        init_mean_(given.init_mean),
        init_deviation_(std::sqrt(given.init_var)),
        init_velocity_deviation_(std::sqrt(given.init_velocity_var)),
        kick_deviation_(std::sqrt(given.state_var * given.dt)),
        wander_deviation_(kick_deviation_ * given.dt / std::sqrt(12.0)),
        curvature_(-0.5 / given.obs_var),
        log_peak_(-0.5 * std::log(2 * std::numbers::pi * given.obs_var)) {}

  /// The state at the first observation.
  POLYKOS_FUNCTION State initial(Random& random) const {
    State state = init_mean_;
    state.x = std::fma(init_deviation_, random.normal(), state.x);
    state.y = std::fma(init_deviation_, random.normal(), state.y);
    state.vx = std::fma(init_velocity_deviation_, random.normal(), state.vx);
    state.vy = std::fma(init_velocity_deviation_, random.normal(), state.vy);
    return state;
  }

  /// The state `dt` later.
  POLYKOS_FUNCTION State move(State state, Random& random) const {
    move_along(state.x, state.vx, random);
    move_along(state.y, state.vy, random);
    return state;
  }

  /// The log of the density of the observation. A coordinate that is NaN adds nothing.
  POLYKOS_FUNCTION double log_density(const Observation& seen, const State& state) const {
    return log_density_along(seen.x, state.x) + log_density_along(seen.y, state.y);
  }

 private:
  // The noise of the pair has the covariance state_var [dt^3 / 3, dt^2 / 2; dt^2 / 2, dt].
  POLYKOS_FUNCTION void move_along(double& position, double& velocity, Random& random) const {
    const double later = std::fma(kick_deviation_, random.normal(), velocity);
    position = std::fma(0.5 * dt_, velocity + later, position);
    position = std::fma(wander_deviation_, random.normal(), position);
    velocity = later;
  }

  POLYKOS_FUNCTION double log_density_along(double seen, double position) const {
    if (std::isnan(seen)) return 0;
    return std::fma(curvature_, (seen - position) * (seen - position), log_peak_);
  }

  double dt_;
  State init_mean_;
  double init_deviation_;
  double init_velocity_deviation_;
  double kick_deviation_;
  double wander_deviation_;
  double curvature_;
  double log_peak_;
};

}  // namespace pk::filter
