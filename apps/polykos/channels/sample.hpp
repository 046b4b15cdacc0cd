#pragma once

#include <complex>
#include <span>
#include <string>

#include <polykos/io/element_type.hpp>

// The filter computes in float, double, or std::complex of either.
namespace pk::channels::detail {

template <class T>
using PartOf = decltype(std::real(T{}));

template <class T>
inline constexpr int part_count = io::ComplexNumber<T> ? 2 : 1;

/// Real numbers as they are, and the two parts of each complex one in turn.
template <class T>
std::span<const PartOf<T>> parts_of(std::span<const T> values) {
  return {reinterpret_cast<const PartOf<T>*>(values.data()), values.size() * part_count<T>};
}

/// One of those four types, at run time.
struct SampleType {
  bool is_single = false;
  bool is_complex = false;

  /// As NumPy calls it.
  std::string name() const {
    if (is_complex) return is_single ? "complex64" : "complex128";
    return is_single ? "float32" : "float64";
  }

  /// Calls `visitor` with a zero of the type.
  template <class Visitor>
  auto visit(const Visitor& visitor) const {
    if (!is_complex) return is_single ? visitor(float{}) : visitor(double{});
    return is_single ? visitor(std::complex<float>{}) : visitor(std::complex<double>{});
  }
};

}  // namespace pk::channels::detail
