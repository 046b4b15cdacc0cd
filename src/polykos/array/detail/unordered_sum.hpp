#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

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

  /// `InTeam` says that the words are in a team's shared memory.
  template <bool InTeam = false>
  POLYKOS_FUNCTION static void add(AtomicWord* sum, double term) {
    std::uint64_t bits = 0;
    memcpy(&bits, &term, sizeof(bits));
    const auto exponent = static_cast<unsigned>(bits >> 52) & 0x7FFU;
    if (exponent == 0x7FFU) {
      if (!(term < 0)) merge(sum, 0, not_finite);
      if (!(term > 0)) merge(sum, 1, not_finite);
      return;
    }
    constexpr std::uint64_t leading_one = std::uint64_t{1} << 52;
    const std::uint64_t mantissa = (bits & (leading_one - 1)) | (exponent > 0 ? leading_one : 0);
    const unsigned lowest_bit = exponent > 0 ? exponent - 1 : 0;
    const unsigned shift = lowest_bit % digit_bits;
    const std::uint64_t shifted[] = {mantissa << shift, mantissa >> (digit_bits - shift),
                                     mantissa >> (2 * digit_bits - shift)};
    POLYKOS_UNROLL(3)
    for (unsigned k = 0; k < 3; ++k) {
      const AtomicWord digit = static_cast<unsigned>(shifted[k]) & ((1U << digit_bits) - 1);
      const unsigned place = lowest_bit / digit_bits + k;
      const AtomicWord piece = (term < 0 ? -digit : digit) << tag_bits | (place / words + 1);
      if (digit == 0) continue;
      if constexpr (InTeam) {
        merge_in_team(sum + place % words, piece);
      } else {
        merge(sum, static_cast<int>(place % words), piece);
      }
    }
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
  // Shared memory has no 64-bit addition, so there every change is a replacement.
  POLYKOS_FUNCTION static void merge_in_team(AtomicWord* word, AtomicWord piece) {
    const AtomicWord tag = piece & tag_mask;
    for (AtomicWord seen = atomic_load(word); (seen & tag_mask) <= tag;) {
      if (atomic_replace(word, seen, (seen & tag_mask) == tag ? seen + piece - tag : piece)) return;
    }
  }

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
