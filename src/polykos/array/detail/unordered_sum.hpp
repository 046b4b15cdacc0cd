#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include <polykos/backend/detail/atomics.hpp>
#include <polykos/backend/detail/math.hpp>

namespace pk::detail {

/// A sum of doubles whose bits do not depend on the order of its terms, in four words that start
/// at zero and that any number of threads may add to.
///
/// A term is cut into digits of 26 bits at fixed binary places. Place p belongs to word p % 4,
/// which keeps the integer sum of the digits at the highest place that it has seen, and a tag that
/// says which place that is. So nothing within 78 bits of the largest term is lost.
struct UnorderedSum {
  static constexpr int words = 4;
  static constexpr int digit_bits = 26;
  static constexpr int tag_bits = 5;
  static constexpr AtomicWord tag_mask = (1U << tag_bits) - 1;
  /// In word 0 this tag means +infinity, in word 1 -infinity, and in both NaN.
  static constexpr AtomicWord not_finite = tag_mask;

  /// The digits of a finite term's magnitude, from the place `first` up.
  template <class T>
  struct Digits {
    static constexpr unsigned count = sizeof(T) == sizeof(float) ? 2 : 3;
    unsigned first;
    unsigned at[count];
    int sign;
    bool is_finite;

    POLYKOS_FUNCTION explicit Digits(T term) {
      constexpr unsigned fraction_bits = std::numeric_limits<T>::digits - 1;
      constexpr unsigned top_exponent = 2 * std::numeric_limits<T>::max_exponent - 1;
      // Bit 0 is the least that a double can hold.
      constexpr unsigned least_bit = count == 2 ? 1074 - 149 : 0;
      using Bits = std::conditional_t<count == 2, std::uint32_t, std::uint64_t>;
      constexpr Bits leading_one = Bits{1} << fraction_bits;
      Bits bits = 0;
      memcpy(&bits, &term, sizeof(bits));
      const auto exponent = static_cast<unsigned>(bits >> fraction_bits) & top_exponent;
      const Bits mantissa = (bits & (leading_one - 1)) | (exponent > 0 ? leading_one : 0);
      const unsigned lowest_bit = greater(exponent, 1U) - 1 + least_bit;
      first = lowest_bit / digit_bits;
      const unsigned shift = lowest_bit - first * digit_bits;
      constexpr unsigned mask = (1U << digit_bits) - 1;
      at[0] = static_cast<unsigned>(mantissa) << shift & mask;
      at[1] = static_cast<unsigned>(mantissa >> (digit_bits - shift)) & mask;
      if constexpr (count > 2) at[2] = static_cast<unsigned>(mantissa >> (2 * digit_bits - shift));
      sign = static_cast<int>(bits >> (8 * sizeof(T) - 32)) >> 31 | 1;
      is_finite = exponent != top_exponent;
    }

    POLYKOS_FUNCTION int with_sign(unsigned k) const { return static_cast<int>(at[k]) * sign; }
  };

  template <class T>
  POLYKOS_FUNCTION static void add(AtomicWord* sum, T term) {
    add(sum, term, [](unsigned /*place*/, int /*digit*/) { return false; });
  }

  /// The same, but for the digits that `takes(place, digit)` has added elsewhere.
  template <class T, class Takes>
  POLYKOS_FUNCTION static void add(AtomicWord* sum, T term, const Takes& takes) {
    const Digits<T> digits(term);
    if (!digits.is_finite) {
      if (!(term < 0)) merge_fits(sum, not_finite);
      if (!(term > 0)) merge_fits(sum + 1, not_finite);
      return;
    }
    // A loop that shifts the digits down needs the fewest registers.
    int digit = digits.with_sign(0);
    int next = digits.with_sign(1);
    int last = digits.count > 2 ? digits.with_sign(digits.count - 1) : 0;
    POLYKOS_UNROLL(1)
    for (unsigned place = digits.first; (digit | next | last) != 0; ++place) {
      if (digit != 0 && !takes(place, digit)) add_at(sum, place, digit);
      digit = next;
      next = last;
      last = 0;
    }
  }

  /// Adds the sum of some digits at one place. Even if that is 0, the place has then been seen.
  POLYKOS_FUNCTION static void add_at(AtomicWord* sum, unsigned place, std::int64_t count) {
    merge(sum, static_cast<int>(place % words),
          static_cast<AtomicWord>(count) << tag_bits | (place / words + 1));
  }

  /// Adds word `which` of another sum. One that overflows, after 2^32 terms or more, becomes NaN.
  POLYKOS_FUNCTION static void merge(AtomicWord* sum, int which, AtomicWord piece) {
    if (merge_fits(sum + which, piece)) return;
    merge_fits(sum, not_finite);
    merge_fits(sum + 1, not_finite);
  }

  /// `start` plus the sum, rounded once.
  POLYKOS_FUNCTION static double total(const AtomicWord* sum, double start) {
    const bool is_above = (sum[0] & tag_mask) == not_finite;
    const bool is_below = (sum[1] & tag_mask) == not_finite;
    if (is_above && is_below) return double_from_bits(0x7FF8000000000000U);
    if (is_above || is_below) return start + (is_above ? HUGE_VAL : -HUGE_VAL);
    double error = 0;
    const auto add_exactly = [&](std::int64_t count, int place) {
      const double term = std::ldexp(static_cast<double>(count), place * digit_bits - 1074);
      const double next = start + term;
      const double taken = next - start;
      error += (start - (next - taken)) + (term - taken);
      start = next;
    };
    for (int which = 0; which < words; ++which) {
      if (sum[which] == 0) continue;
      const int place = (static_cast<int>(sum[which] & tag_mask) - 1) * words + which;
      const std::int64_t count = static_cast<std::int64_t>(sum[which]) >> tag_bits;
      add_exactly(count / (1 << digit_bits), place + 1);
      add_exactly(count % (1 << digit_bits), place);
    }
    return error != 0 && std::isfinite(start) ? start + error : start;
  }

 private:
  // Adds rather than replaces, so that threads that meet on one word need not retry.
  POLYKOS_FUNCTION static bool merge_fits(AtomicWord* word, AtomicWord piece) {
    AtomicWord tag = piece & tag_mask;
    AtomicWord seen = atomic_load(word);
    while ((seen & tag_mask) < tag) {
      if (atomic_replace(word, seen, piece)) return true;
    }
    AtomicWord amount = piece - tag;
    if ((seen & tag_mask) > tag || amount == 0) return true;
    seen = atomic_fetch_add(word, amount);
    if ((seen & tag_mask) == tag) return (~(seen ^ amount) & (seen ^ (seen + amount))) >> 63 == 0;
    // A higher place got in between. Take the amount back, unless a still higher one has already
    // wiped it, in which case the taking back is what must be undone.
    do {
      tag = seen & tag_mask;
      amount = -amount;
      seen = atomic_fetch_add(word, amount);
    } while ((seen & tag_mask) != tag);
    return true;
  }
};

}  // namespace pk::detail
