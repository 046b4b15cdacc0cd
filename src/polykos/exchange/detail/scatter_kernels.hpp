#pragma once

#include <string>

#include <polykos/array/detail/unordered_sum.hpp>
#include <polykos/runtime/detail/group_state.hpp>

// The kernels that every scatter shares, whatever its functor.
namespace pk::detail {

/// The sums for some consecutive rows, on one device.
struct RowSums {
  Region words;
  Index first_row = 0;
  Index row_size = 0;
  Index element_bytes = 0;
  bool is_real = false;

  DeviceId device() const { return words.device(); }
  Index row_words() const { return row_size * (is_real ? UnorderedSum::words : 1); }
  Index row_bytes() const { return row_words() * Index{sizeof(AtomicWord)}; }
  Region rows(Interval some) const {
    return words.part((some.begin - first_row) * row_bytes(), some.size() * row_bytes());
  }
};

/// Adds `piece`, which is the word at `position` in another set of sums.
POLYKOS_FUNCTION void merge_word(AtomicWord* sums, Index position, AtomicWord piece, bool is_real) {
  if (piece == 0) return;
  if (is_real) {
    const auto which = static_cast<int>(position % UnorderedSum::words);
    UnorderedSum::merge(sums + position - which, which, piece);
  } else {
    atomic_fetch_add(sums + position, piece);
  }
}

/// Adds another device's sums. Row k of `inbox` is for the global row `listed[k]` or, if that list
/// is empty, for row k of `rows`, which repeat.
void emit_merge(GroupState& group, const std::string& label, const RowSums& sums,
                const Region& inbox, Interval rows, const Region& listed);

/// Adds the sums of `rows` to `values`, which are those rows.
void emit_totals(GroupState& group, const std::string& label, const RowSums& sums, Interval rows,
                 const Region& values);

/// Some rows of terms, and the global row that each is for.
struct Terms {
  Region values;
  Region indices;
  Index first_position = 0;
  /// An index outside [0, all_rows) is reported here.
  Index all_rows = 0;
  int site = 0;
};

/// Adds the terms that are for `rows`.
void emit_terms(GroupState& group, const std::string& label, const RowSums& sums, Interval rows,
                const Terms& terms);

}  // namespace pk::detail
