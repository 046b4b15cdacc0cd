#pragma once

#include <cstdint>

#include <polykos/array/detail/binding.hpp>

namespace pk::detail {

/// An entry of the hash table that finds a ghost by its global row. The table's size is a power of
/// two, and at least one entry is empty.
struct alignas(16) GhostEntry {
  Index row = -1;
  Index slot = -1;

  POLYKOS_FUNCTION static Index first_probe(Index row) {
    return static_cast<Index>(static_cast<std::uint64_t>(row) * 0x9E3779B97F4A7C15U >> 24);
  }
};

/// The row's place among this device's ghosts, or -1.
POLYKOS_FUNCTION Index find_ghost(const Binding& table, Index row) {
  if (table.origin == nullptr) return -1;
  for (Index probe = GhostEntry::first_probe(row);; ++probe) {
    const GhostEntry entry =
        reinterpret_cast<const GhostEntry*>(table.origin)[probe & (table.rows.end - 1)];
    if (entry.row == row || entry.slot < 0) return entry.slot;
  }
}

}  // namespace pk::detail
