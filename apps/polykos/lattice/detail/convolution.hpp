#pragma once

#include <complex>
#include <span>
#include <vector>

namespace pk::lattice::detail {

/// Cyclic convolutions of any length, by fast Fourier transforms.
class Convolution {
 public:
  /// Adds to `sums[k]` the sum of `a[i] b[j]` over i + j = k, modulo the length of all three.
  void add(std::span<const double> a, std::span<const double> b, std::span<double> sums);

 private:
  using Complex = std::complex<double>;

  void square_spectrum(std::span<Complex> values) const;

  /// At h + k, for a power of two h above k: exp(-i pi k / h).
  std::vector<Complex> roots_{0};
  std::vector<Complex> work_;
};

}  // namespace pk::lattice::detail
