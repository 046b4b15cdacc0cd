#pragma once

#include <string>

#include <polykos/array/detail/decomposition.hpp>
#include <polykos/runtime/group.hpp>

namespace pk::detail {

/// The cuts for a new field of `rows` rows, in runs of `unit`. They are those of the group's field
/// that is nearest to the same size, twice it or half of it, so that one kernel can hold both. They
/// depend on the order of the allocations, but the tiles of reductions do not depend on the
/// devices.
Partition partition_in_family(const Group& group, Index rows, Index unit);
/// The same for boxes, among the fields whose grid is one that `along` allows.
Decomposition boxes_in_family(const Group& group, const std::string& name, const ArrayShape& shape,
                              const Along& along);
/// The cuts of a model, whatever its size. Throws UsageError if `along` asks for another grid.
Decomposition cuts_like(const std::string& name, const Decomposition& model,
                        const ArrayShape& shape, const Along& along, Index unit);

}  // namespace pk::detail
