#include <bit>
#include <numbers>

#include <polykos/lattice/detail/convolution.hpp>

namespace pk::lattice::detail {

// Splits by frequency on the way down and by time on the way up, so nothing is ever reordered.
void Convolution::square_spectrum(std::span<Complex> values) const {
  const std::size_t half = values.size() / 2;
  Complex* const low = values.data();
  if (half == 0) {
    *low *= *low;
    return;
  }
  Complex* const high = low + half;
  const Complex* const roots = &roots_[half];
  for (std::size_t k = 0; k < half; ++k) {
    const Complex difference = low[k] - high[k];
    low[k] += high[k];
    high[k] = difference * roots[k];
  }
  square_spectrum(values.first(half));
  square_spectrum(values.last(half));
  for (std::size_t k = 0; k < half; ++k) {
    const Complex turned = high[k] * std::conj(roots[k]);
    high[k] = low[k] - turned;
    low[k] += turned;
  }
}

// The convolution of a + i b with itself has twice that of a and b as its imaginary part.
void Convolution::add(std::span<const double> a, std::span<const double> b,
                      std::span<double> sums) {
  const std::size_t length = sums.size();
  const std::size_t size = std::has_single_bit(length) ? length : std::bit_ceil(2 * length);
  while (roots_.size() < size) {
    const auto half = static_cast<double>(std::bit_floor(roots_.size()));
    roots_.push_back(
        std::polar(1.0, std::numbers::pi * (1 - static_cast<double>(roots_.size()) / half)));
  }
  work_.assign(size, 0);
  for (std::size_t k = 0; k < length; ++k) work_[k] = {a[k], b[k]};
  square_spectrum(work_);
  const double scale = 0.5 / static_cast<double>(size);
  for (std::size_t k = 0; k < length; ++k) {
    sums[k] += scale * (work_[k].imag() + (size > length ? work_[k + length].imag() : 0));
  }
}

}  // namespace pk::lattice::detail
