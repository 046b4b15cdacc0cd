#pragma once

#include <polykos/array/detail/partition.hpp>
#include <polykos/runtime/group.hpp>

namespace pk::detail {

/// The cuts for a new field of `rows` rows, in runs of `unit`. They are those of the group's field
/// that is nearest to the same size, twice it or half of it, so that one kernel can hold both. They
/// depend on the order of the allocations, but the tiles of reductions do not depend on the
/// devices.
Partition partition_in_family(const Group& group, Index rows, Index unit);

}  // namespace pk::detail
