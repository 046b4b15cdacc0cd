#pragma once

#include <span>
#include <string>

#include <polykos/particles/detail/key_type.hpp>
#include <polykos/runtime/detail/group_state.hpp>

// Each of these queues kernels on the device that holds its regions.
namespace pk::detail {

/// Keys, and unless that is unset a value of 4 bytes for each.
struct Pairs {
  Region keys;
  Region values;
};

/// Turns keys into unsigned numbers of the same order, or back.
void emit_recoding(GroupState& group, const std::string& label, KeyType type, const Region& keys,
                   bool is_back);

/// The rest work on such numbers.
void emit_radix_sort(GroupState& group, const std::string& label, KeyType type, const Pairs& pairs,
                     const Pairs& spare, const Region& room);

/// Each 64-bit number of `prefixes` starts some ranges of 2^shift keys. For each of those, `counts`
/// gets the LocalRow behind the last of the sorted keys that is not beyond the range.
void emit_probes(GroupState& group, const std::string& label, KeyType type, const Region& keys,
                 const Region& prefixes, int shift, const Region& counts);

inline constexpr int most_merged_runs = 8;

/// Merges the sorted runs between these bounds of `from` into the same rows of `to`. Of equal keys,
/// the earlier run's come first. With `numbers_rows`, a key's value is its row in `from`.
void emit_run_merge(GroupState& group, const std::string& label, KeyType type, const Pairs& to,
                    const Pairs& from, bool numbers_rows, std::span<const Index> bounds,
                    const Region& room);

}  // namespace pk::detail
