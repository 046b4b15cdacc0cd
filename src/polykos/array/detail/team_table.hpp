#pragma once

#include <cstdint>
#include <type_traits>

#include <polykos/array/detail/binding.hpp>
#include <polykos/array/detail/unordered_sum.hpp>

// Sums that one team makes in its shared memory, and later hands in to the device's. That memory
// adds only 32-bit integers at speed, so a wider count is a low word and a word of its carries.
namespace pk::detail {

POLYKOS_FUNCTION unsigned* team_words() { return reinterpret_cast<unsigned*>(team_memory()); }

/// The low words of all elements come first, and then, for elements of 8 bytes, the high words.
struct IntegerTable {
  TeamWindow window;

  template <class T>
  POLYKOS_FUNCTION void add(unsigned element, T term) const {
    const auto low = static_cast<unsigned>(term);
    [[maybe_unused]] const unsigned before = atomic_fetch_add(low_word(element), low);
    if constexpr (sizeof(T) > sizeof(low)) {
      const auto high = static_cast<unsigned>((static_cast<AtomicWord>(term) + before) >> 32);
      if (high != 0) atomic_fetch_add(low_word(element) + window.elements, high);
    }
  }

  POLYKOS_FUNCTION AtomicWord total(unsigned element, bool is_wide) const {
    const unsigned* low = low_word(element);
    return (is_wide ? AtomicWord{low[window.elements]} << 32 : 0) | *low;
  }

  POLYKOS_FUNCTION unsigned* low_word(unsigned element) const {
    return team_words() + window.first_word + element;
  }
};

/// An element has a count for each word of its UnorderedSum, and a byte that says which place that
/// count is for. The first digit to come claims the count. Its place cannot change while others
/// add, so a digit at a higher one only marks it as outgrown. Digits at that place then go to the
/// device's sum, until `renew` starts the count afresh. The device's sums end with the very words
/// that they would have had without the table.
class RealTable {
 public:
  static constexpr unsigned counts = UnorderedSum::words;
  /// The low words, the carries, and the bytes. An odd number spreads elements over all banks.
  static constexpr int element_words = 2 * counts + 1;
  /// The team's memory starts with a word that is set while any count is outgrown.
  static constexpr int reserved_words = 1;

  POLYKOS_FUNCTION RealTable(TeamWindow window, unsigned element)
      : words_(team_words() + window.first_word + element * element_words) {}

  /// Returns false, having added nothing, if the term is not finite or must claim a count.
  template <class T>
  POLYKOS_FUNCTION bool try_add(T term) const {
    UnorderedSum::Digits<T> digits(term);
    constexpr unsigned count = UnorderedSum::Digits<T>::count;
    constexpr unsigned used_bytes = (1U << 8 * count) - 1;
    const unsigned all = atomic_load(places());
    const auto held =
        static_cast<unsigned>((std::uint64_t{all} << 32 | all) >> (8 * digits.first & 31));
    const unsigned wanted = code_of(digits.first) * 0x010101U + 0x040200U;
    if (((held ^ wanted) & used_bytes) != 0 || !digits.is_finite) {
      bool is_ready = digits.is_finite;
      POLYKOS_UNROLL(3)
      for (unsigned k = 0; k < count; ++k) {
        if (byte_of(held, k) > code_of(digits.first + k)) digits.at[k] = 0;
        is_ready &= digits.at[k] == 0 || byte_of(held, k) == code_of(digits.first + k);
      }
      if (!is_ready) return false;
    }
    // Adding a zero is cheaper than a branch, and one test serves all the carries.
    unsigned* lows[count];
    int overflows[count];
    int any = 0;
    POLYKOS_UNROLL(3)
    for (unsigned k = 0; k < count; ++k) {
      lows[k] = low_word(digits.first + k);
      overflows[k] = add_low(lows[k], digits.with_sign(k));
      any |= overflows[k];
    }
    if (any < 0) {
      POLYKOS_UNROLL(3)
      for (unsigned k = 0; k < count; ++k) {
        if (overflows[k] < 0) carry(lows[k], digits.sign);
      }
    }
    return true;
  }

  /// Returns false if the digit must go to the device's sum instead.
  POLYKOS_FUNCTION bool add_digit(unsigned place, int digit) const {
    const unsigned held = claim(place);
    if (held == code_of(place) && add_low(low_word(place), digit) < 0) {
      carry(low_word(place), digit < 0 ? -1 : 1);
    }
    return held >= code_of(place);
  }

  /// Starts the outgrown counts afresh at their new places. Nobody may be adding.
  POLYKOS_FUNCTION void renew() const {
    const unsigned outgrown = *places() & 0x01010101U;
    if (outgrown == 0) return;
    *places() += outgrown;
    for (unsigned which = 0; which < counts; ++which) {
      if (byte_of(outgrown, which) != 0) words_[which] = words_[counts + which] = 0;
    }
  }

  /// Adds one count to the element's sum on the device. Nobody may be adding.
  POLYKOS_FUNCTION void hand_in(unsigned which, AtomicWord* sum) const {
    const unsigned code = byte_of(*places(), which);
    if (code == 0 || code % 2 != 0) return;
    const std::int64_t carries = static_cast<int>(words_[counts + which]);
    UnorderedSum::add_at(sum, code / 2 - 1,
                         carries * (std::int64_t{1} << 32) + static_cast<int>(words_[which]));
  }

 private:
  /// A count's byte is 0 at first, this while it is for `place`, and one less while it waits to be.
  POLYKOS_FUNCTION static unsigned code_of(unsigned place) { return 2 * place + 2; }
  POLYKOS_FUNCTION static unsigned byte_of(unsigned bytes, unsigned k) {
    return bytes >> 8 * k & 0xFFU;
  }

  POLYKOS_FUNCTION unsigned* low_word(unsigned place) const { return words_ + place % counts; }
  POLYKOS_FUNCTION unsigned* places() const { return words_ + element_words - 1; }

  /// Negative if the word overflowed. It is signed, so that terms of both signs seldom carry.
  POLYKOS_FUNCTION static int add_low(unsigned* low, int digit) {
    const auto amount = static_cast<unsigned>(digit);
    const unsigned before = atomic_fetch_add(low, amount);
    return static_cast<int>((before ^ (before + amount)) & (amount ^ (before + amount)));
  }

  POLYKOS_FUNCTION static void carry(unsigned* low, int sign) {
    atomic_fetch_add(low + counts, static_cast<unsigned>(sign));
  }

  /// Raises a count's byte for a digit at `place`, if it is lower, and returns it.
  POLYKOS_FUNCTION unsigned claim(unsigned place) const {
    for (unsigned seen = atomic_load(places());;) {
      const unsigned held = byte_of(seen, place % counts);
      if (held >= code_of(place) - 1) return held;
      const unsigned wanted = code_of(place) - (held == 0 ? 0 : 1);
      if (held != 0) atomic_store(team_words(), 1);
      if (atomic_replace(places(), seen, seen + ((wanted - held) << 8 * (place % counts)))) {
        return wanted;
      }
    }
  }

  unsigned* words_;
};

POLYKOS_FUNCTION bool holds(TeamWindow window, Index element) {
  return POLYKOS_HAS_LANES && static_cast<std::uint64_t>(element) < window.elements;
}

/// Apart, so that a kernel's loop holds only the usual case.
template <class T>
POLYKOS_OUTLINED_FUNCTION void add_unusual_term(TeamWindow window, AtomicWord* sums, Index element,
                                                T term) {
  const bool is_held = holds(window, element);
  const RealTable table(window, is_held ? static_cast<unsigned>(element) : 0);
  UnorderedSum::add(sums + element * UnorderedSum::words, term, [&](unsigned place, int digit) {
    return is_held && table.add_digit(place, digit);
  });
}

/// Adds to the team's sum for an element if it has one, and otherwise to the device's in `sums`.
template <class T>
POLYKOS_FUNCTION void add_term(TeamWindow window, AtomicWord* sums, Index element, T term) {
  if constexpr (std::is_floating_point_v<T>) {
    if (holds(window, element) && RealTable(window, static_cast<unsigned>(element)).try_add(term)) {
      return;
    }
    add_unusual_term(window, sums, element, term);
  } else if (holds(window, element)) {
    IntegerTable{window}.add(static_cast<unsigned>(element), term);
  } else {
    atomic_fetch_add(sums + element, static_cast<AtomicWord>(term));
  }
}

}  // namespace pk::detail
