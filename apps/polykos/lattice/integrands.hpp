#pragma once

#include <cmath>
#include <numbers>

#include <polykos/lattice/point.hpp>

namespace pk::lattice {

/// Keister's integral of cos|x| exp(-|x|^2) over all of space, brought to the unit cube.
class Keister {
 public:
  /// For points of this dimension.
  explicit Keister(int dimension) : volume_(std::pow(std::numbers::pi, dimension / 2.0)) {}

  /// The value at a point.
  POLYKOS_FUNCTION double operator()(const Point& x) const {
    double squared_radius = 0;
    for (int j = 0; j < x.dimension(); ++j) {
      const double normal = inverse_normal_cdf(x[j]);
      squared_radius = std::fma(normal, normal, squared_radius);
    }
    return volume_ * std::cos(std::sqrt(0.5 * squared_radius));
  }

 private:
  double volume_;
};

/// Genz's six test integrands, with one sharpness `a` and one position `u` for all dimensions.
struct Genz {
  /// Each is a formula, in which sums and products run over the d coordinates.
  enum class Family {
    oscillatory,   ///< cos(2 pi u + a sum x)
    product_peak,  ///< product 1 / (a^-2 + (x - u)^2)
    corner_peak,   ///< (1 + a sum x)^-(d + 1)
    gaussian,      ///< exp(-a^2 sum (x - u)^2)
    continuous,    ///< exp(-a sum |x - u|)
    discontinuous  ///< exp(a sum x), or 0 if one of the first two coordinates is above u
  };

  /// Which of the six it is.
  Family family = Family::oscillatory;
  /// The sharpness; a larger one is harder to integrate.
  double a = 1;
  /// Where the peak or the jump lies, or the phase.
  double u = 0.5;

  /// The value at a point.
  POLYKOS_FUNCTION double operator()(const Point& x) const {
    switch (family) {
      case Family::oscillatory:
        return std::cos(2 * std::numbers::pi * u + a * sum(x));
      case Family::product_peak:
        return product_peak(x);
      case Family::corner_peak:
        return std::pow(1 + a * sum(x), -1.0 - x.dimension());
      case Family::gaussian:
        return std::exp(-a * a * distance<2>(x));
      case Family::continuous:
        return std::exp(-a * distance<1>(x));
      default:
        return x[0] > u || (x.dimension() > 1 && x[1] > u) ? 0 : std::exp(a * sum(x));
    }
  }

 private:
  POLYKOS_FUNCTION static double sum(const Point& x) {
    double total = 0;
    for (int j = 0; j < x.dimension(); ++j) total += x[j];
    return total;
  }

  template <int Power>
  POLYKOS_FUNCTION double distance(const Point& x) const {
    double total = 0;
    for (int j = 0; j < x.dimension(); ++j) {
      const double offset = std::fabs(x[j] - u);
      total += Power == 1 ? offset : offset * offset;
    }
    return total;
  }

  POLYKOS_FUNCTION double product_peak(const Point& x) const {
    const double squared_width = 1 / (a * a);
    double inverse = 1;
    for (int j = 0; j < x.dimension(); ++j) {
      const double offset = x[j] - u;
      inverse *= std::fma(offset, offset, squared_width);
    }
    return 1 / inverse;
  }
};

}  // namespace pk::lattice
