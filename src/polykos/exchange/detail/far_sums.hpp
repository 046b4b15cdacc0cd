#pragma once

#include <string>

#include <polykos/array/detail/partition.hpp>
#include <polykos/exchange/detail/scatter_kernels.hpp>

// Sums that may be for any row, in a group whose devices are not all near each other.
namespace pk::detail {

/// Each device has sums for all rows. Queues the merging of those that are not zero, and are for
/// far rows, into their owners'. What a device holds for others' rows is of no use afterwards.
void emit_far_sums(GroupState& group, const std::string& label, const Partition& owners,
                   const PerDevice<RowSums>& sums);

/// Each device has sums for a whole table. Queues what gives each the total of all. `inbox` is room
/// for another such set on the first local device.
void emit_table_sums(GroupState& group, const std::string& label, const PerDevice<RowSums>& sums,
                     const Region& inbox);

}  // namespace pk::detail
