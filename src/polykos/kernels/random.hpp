#pragma once

#include <cmath>
#include <cstdint>

#include <polykos/backend/detail/fast_math.hpp>
#include <polykos/backend/detail/math.hpp>
#include <polykos/backend/detail/philox.hpp>
#include <polykos/support/index.hpp>

namespace pk {

/// The standard normal value below which lies this much probability.
POLYKOS_FUNCTION double inverse_normal_cdf(double probability) {
  return detail::inverse_normal_cdf(probability);
}

/// The upper half of the 128-bit product. Of random bits and a count, it is a draw below the count.
POLYKOS_FUNCTION std::uint64_t multiply_high(std::uint64_t a, std::uint64_t b) {
  return detail::multiply_high(a, b);
}

/// The number in (0, 1) at the centre of the cell that the top 52 bits name.
POLYKOS_FUNCTION double unit_from_bits(std::uint64_t bits) {
  return detail::double_from_bits(0x3FF0000000000000 | (bits >> 12)) - (1 - 0x1p-53);
}

/// The random numbers of one index at one step. They depend on nothing else, so no device count,
/// split or restart changes them. Make one inside the kernel: it has no state worth keeping.
///
/// Each draw is one block of Philox4x32-10. A stream repeats after 2^24 draws, and steps after
/// 2^40.
class Random {
 public:
  /// Equal arguments give equal numbers.
  POLYKOS_FUNCTION Random(std::uint64_t seed, Index step, Index index)
      : key_{{low(seed), high(seed)}},
        counter_{{low(index), high(index), low(step), high(step) & (draw_unit - 1)}} {}

  /// 64 random bits.
  POLYKOS_FUNCTION std::uint64_t bits() { return next().first; }

  /// Uniform in (0, 1), never at either end.
  POLYKOS_FUNCTION double uniform() { return unit_from_bits(bits()); }

  /// Standard normal, by the Box-Muller transform.
  POLYKOS_FUNCTION double normal() {
    const Block block = next();
    return detail::gaussian_radius(unit_from_bits(block.first)) *
           detail::small_sin_pi(unit_from_bits(block.second) - 0.5);
  }

 private:
  struct Block {
    std::uint64_t first;
    std::uint64_t second;
  };
  static constexpr std::uint32_t draw_unit = 256;

  POLYKOS_FUNCTION static std::uint32_t low(std::uint64_t word) {
    return static_cast<std::uint32_t>(word);
  }
  POLYKOS_FUNCTION static std::uint32_t high(std::uint64_t word) { return low(word >> 32); }

  POLYKOS_FUNCTION Block next() {
    const philox4x32_ctr_t out = detail::philox(counter_, key_);
    counter_.v[3] += draw_unit;
    return {std::uint64_t{out.v[0]} << 32 | out.v[1], std::uint64_t{out.v[2]} << 32 | out.v[3]};
  }

  philox4x32_key_t key_;
  philox4x32_ctr_t counter_;
};

}  // namespace pk
