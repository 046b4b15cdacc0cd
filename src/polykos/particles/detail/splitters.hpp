#pragma once

#include <polykos/particles/detail/key_type.hpp>
#include <polykos/particles/detail/migration.hpp>

namespace pk::detail {

/// Given unsigned keys that are sorted on each device, finds the runs that each must send so that
/// all are in order and every shard keeps its size. Equal keys keep the order of their devices.
/// Waits for the devices several times.
Shipments shipments_to_sort(const std::string& label, const ArrayState& keys, KeyType type);

}  // namespace pk::detail
