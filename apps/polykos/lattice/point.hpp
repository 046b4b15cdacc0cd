#pragma once

#include <bit>
#include <cstdint>

#include <polykos/array/view.hpp>
#include <polykos/kernels/random.hpp>

namespace pk::lattice {
namespace detail {

/// One dimension of a shifted lattice, in binary fractions, where wrapping around is "modulo 1".
/// With z / n to 128 bits, i z / n is right to the last of 64 bits for any i below 2^40.
struct alignas(16) Axis {
  std::uint64_t stride_high;
  std::uint64_t shift;
  std::uint64_t stride_low;

  /// Whether z / n has only 32 bits, which makes a position much cheaper.
  static bool is_short_for(Index points) {
    return std::has_single_bit<std::uint64_t>(points) && points <= Index{1} << 32;
  }

  POLYKOS_FUNCTION std::uint64_t position(std::uint64_t i, bool is_short) const {
    if (!is_short) return i * stride_high + shift + multiply_high(i, stride_low);
    const auto upper =
        static_cast<std::uint32_t>(i) * static_cast<std::uint32_t>(stride_high >> 32) +
        static_cast<std::uint32_t>(shift >> 32);
    return std::uint64_t{upper} << 32 | static_cast<std::uint32_t>(shift);
  }
};

template <class Integrand, bool IsShort, bool IsShifted>
struct Evaluate;

/// Not shifted yet.
Axis make_axis(std::uint64_t component, Index points);
Axis make_real_axis(double component);

}  // namespace detail

/// A point of the unit cube. Its coordinates are computed when they are asked for, and none is 0
/// or 1: without a shift, 2^-53 stands for 0.
class Point {
 public:
  /// How many coordinates it has.
  POLYKOS_FUNCTION int dimension() const { return static_cast<int>(axes_.extent()); }
  /// Coordinate j, counted from 0.
  POLYKOS_FUNCTION double operator[](int j) const {
    const std::uint64_t position = axes_(j).position(index_, is_short_);
    if (is_shifted_) return unit_from_bits(position);
    // Unshifted points fall on round numbers, where an integrand may jump, so they stay exact.
    return 0x1p-53 * static_cast<double>(position >> 11 > 0 ? position >> 11 : 1);
  }

 private:
  template <class Integrand, bool IsShort, bool IsShifted>
  friend struct detail::Evaluate;

  POLYKOS_FUNCTION Point(const View<const detail::Axis>& axes, Index index, bool is_short,
                         bool is_shifted)
      : axes_(axes),
        index_(static_cast<std::uint64_t>(index)),
        is_short_(is_short),
        is_shifted_(is_shifted) {}

  const View<const detail::Axis>& axes_;
  std::uint64_t index_;
  bool is_short_;
  bool is_shifted_;
};

}  // namespace pk::lattice
