#include <array>
#include <cmath>
#include <limits>

#include <polykos/backend/detail/math.hpp>

// The coefficients are those of Wichura (1988), Applied Statistics 37, algorithm AS 241.
namespace pk::detail {
namespace {

/// A quotient of polynomials, highest power first.
struct Rational {
  std::array<double, 8> above;
  std::array<double, 8> below;

  double operator()(double x) const {
    double numerator = 0;
    double denominator = 0;
    for (std::size_t k = 0; k < above.size(); ++k) {
      numerator = numerator * x + above[k];
      denominator = denominator * x + below[k];
    }
    return numerator / denominator;
  }
};

constexpr Rational centre{
    {2509.0809287301227, 33430.57558358813, 67265.7709270087, 45921.95393154987, 13731.69376550946,
     1971.5909503065513, 133.14166789178438, 3.3871328727963665},
    {5226.495278852854, 28729.085735721943, 39307.89580009271, 21213.794301586597,
     5394.196021424751, 687.1870074920579, 42.31333070160091, 1.0}};
constexpr Rational near_tail{
    {0.0007745450142783414, 0.022723844989269184, 0.2417807251774506, 1.2704582524523684,
     3.6478483247632045, 5.769497221460691, 4.630337846156546, 1.4234371107496835},
    {1.0507500716444169e-09, 0.0005475938084995345, 0.015198666563616457, 0.14810397642748008,
     0.6897673349851, 1.6763848301838038, 2.053191626637759, 1.0}};
constexpr Rational far_tail{
    {2.0103343992922881e-07, 2.7115555687434876e-05, 0.0012426609473880784, 0.026532189526576124,
     0.29656057182850487, 1.7848265399172913, 5.463784911164114, 6.657904643501103},
    {2.0442631033899397e-15, 1.421511758316446e-07, 1.8463183175100548e-05, 0.0007868691311456133,
     0.014875361290850615, 0.1369298809227358, 0.599832206555888, 1.0}};

}  // namespace

double host_inverse_normal_cdf(double probability) {
  const double offset = probability - 0.5;
  if (std::fabs(offset) <= 0.425) return offset * centre(0.180625 - offset * offset);
  const double tail = offset < 0 ? probability : 1 - probability;
  if (tail == 0) return std::copysign(std::numeric_limits<double>::infinity(), offset);
  const double depth = std::sqrt(-std::log(tail));
  return std::copysign(depth <= 5 ? near_tail(depth - 1.6) : far_tail(depth - 5), offset);
}

}  // namespace pk::detail
