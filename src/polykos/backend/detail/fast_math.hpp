#pragma once

#include <cmath>
#include <numbers>

#include <polykos/support/portability.hpp>

// Functions for arguments whose range is known. On a GPU they have no branches, tables or special
// cases, which halves their cost, and they are right to a few units in the last place. The
// polynomials are Chebyshev fits. The host uses its maths library.
namespace pk::detail {

/// Keeps nvcc from moving the value's loads and arithmetic into a branch that uses it.
POLYKOS_FUNCTION double computed_here(double value) {
#if POLYKOS_ON_GPU
  asm volatile("" : "+d"(value));
#endif
  return value;
}

/// The coefficients start at the highest power.
template <class... Rest>
POLYKOS_FUNCTION double polynomial(double x, double highest, Rest... rest) {
  ((highest = std::fma(highest, x, rest)), ...);
  return highest;
}

/// exp(x) for x from -700 to 700.
POLYKOS_FUNCTION double moderate_exp(double x) {
#if POLYKOS_ON_GPU
  // Adding this rounds to a whole number, and leaves it in the low word.
  constexpr double rounder = 0x1.8p52;
  const double rounded = fma(x, std::numbers::log2e, rounder);
  const double twos = rounded - rounder;
  const double rest = fma(twos, -2.3190468138462996e-17, fma(twos, -std::numbers::ln2, x));
  const double mantissa = polynomial(
      rest, 2.5100472505694996e-08, 2.7620201591031547e-07, 2.7557268276905696e-06,
      2.4801521057868204e-05, 0.00019841269863171557, 0.0013888888917367081, 0.008333333333330039,
      0.041666666666623824, 0.16666666666666669, 0.5000000000000001, 1.0, 1.0);
  return __hiloint2double(__double2hiint(mantissa) + (__double2loint(rounded) << 20),
                          __double2loint(mantissa));
#else
  return std::exp(x);
#endif
}

/// exp(x) for x up to 700. It is 0 below -700, and for NaN.
POLYKOS_FUNCTION double bounded_exp(double x) {
  const double value = moderate_exp(x);
  return x > -700 ? value : 0;
}

/// Whether `low < x < high`, for a negative and a positive bound of at most 21 significant bits.
POLYKOS_FUNCTION bool lies_between(double low, double x, double high) {
#if POLYKOS_ON_GPU
  return (__double2hiint(x) < __double2hiint(high)) &
         (static_cast<unsigned>(__double2hiint(x)) < static_cast<unsigned>(__double2hiint(low)));
#else
  return low < x && x < high;
#endif
}

/// sqrt(-2 log u) for u from 2^-53 to 1 - 2^-53.
POLYKOS_FUNCTION double gaussian_radius(double u) {
#if POLYKOS_ON_GPU
  // u = 2^twos m with m near 1, and log m = 2 atanh((m - 1) / (m + 1)).
  constexpr int high_word_of_root_half = 0x3FE6A09E;
  const int twos = (__double2hiint(u) - high_word_of_root_half) >> 20;
  const double m = __hiloint2double(__double2hiint(u) - twos * (1 << 20), __double2loint(u));
  double inverse = 0;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(inverse) : "d"(m + 1));
  const double miss = fma(-(m + 1), inverse, 1.0);
  const double ratio = (m - 1) * fma(fma(miss, miss, miss), inverse, inverse);
  const double log_m =
      ratio * polynomial(ratio * ratio, 0.1461703754879165, 0.1533167403016786, 0.18182890556695602,
                         0.2222221111514416, 0.2857142862609589, 0.3999999999989924,
                         0.666666666666667, 2.0);
  const double square = -2 * fma(static_cast<double>(twos), std::numbers::ln2, log_m);
  double guess = 0;
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(square));
  const double root = square * guess;
  const double error = fma(-root, guess, 1.0);
  return fma(fma(error, 0.375, 0.5), error * root, root);
#else
  return std::sqrt(-2 * std::log(u));
#endif
}

/// sin(pi x) for x from -1/2 to 1/2.
POLYKOS_FUNCTION double small_sin_pi(double x) {
#if POLYKOS_ON_GPU
  return x * polynomial(x * x, 7.697826768224191e-07, -2.1903497074626018e-05,
                        0.0004662998161898394, -0.007370430505916944, 0.0821458865731029,
                        -0.5992645293189447, 2.5501640398773007, -5.167712780049969,
                        std::numbers::pi);
#else
  return std::sin(std::numbers::pi * x);
#endif
}

}  // namespace pk::detail
