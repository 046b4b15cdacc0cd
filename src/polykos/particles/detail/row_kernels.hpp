#pragma once

#include <cstdint>
#include <string>

#include <polykos/array/detail/array_state.hpp>

// Each of these queues kernels on the device that holds its regions.
namespace pk::detail {

/// A row's number within one device's shard.
using LocalRow = std::uint32_t;

/// Row k of `to` becomes row `picks[k]` of `from`, or row k if `picks` is unset. Either holds rows
/// like the array's: in planes, or packed one after another if it has a single plane.
void emit_row_copy(const std::string& label, const ArrayState& array, const Region& to,
                   const Region& from, const Region& picks = {});

/// Fills a list of LocalRow with 0, 1, 2 and so on.
void emit_count_up(GroupState& group, const std::string& label, const Region& list);

/// Replaces each Index by the sum of those before it. The last one is ignored, and becomes the
/// total, which also goes to `total`.
void emit_offsets(GroupState& group, const std::string& label, const Region& counts,
                  const Region& total);

/// Lists the rows whose offset differs from the next one's.
void emit_picks(GroupState& group, const std::string& label, const Region& picks,
                const Region& offsets);

/// Two of Index: the first of the sorted 32-bit keys and one more than the last, or zeros.
void emit_key_range(GroupState& group, const std::string& label, const Region& range,
                    const Region& keys);

/// For each Index of `starts`, from `first_cell` on: `first_row` plus the number of smaller keys.
void emit_cell_starts(GroupState& group, const std::string& label, const Region& starts,
                      Index first_cell, const Region& keys, Index first_row);

/// The most rows in any `span` consecutive planes of `starts`, or in all if it has fewer.
void emit_most_rows(GroupState& group, const std::string& label, const Region& most,
                    const Region& starts, Index plane_cells, Index span);

}  // namespace pk::detail
