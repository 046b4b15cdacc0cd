#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include <polykos/array/detail/array_state.hpp>
#include <polykos/comm/detail/collectives.hpp>

// Rows that the data name, on devices that are not near. The host finds out which ranks own them,
// and passes messages with those alone. All of this runs as HostWork, so it may wait, and what it
// queues may differ from step to step.
namespace pk::detail {

/// An array's shards on this rank, which it keeps alive.
struct LocalShards {
  explicit LocalShards(const ArrayState& array);

  GroupState* group;
  Partition partition;
  PerDevice<Region> regions;
  Index row_bytes;
  /// Those of a row that lie together.
  Index run_bytes;
};

/// A far row, and what it stands for here.
struct RowRequest {
  Index row = 0;
  Index origin = 0;
};
/// By the rank that owns the row.
using RowRequests = std::map<int, std::vector<RowRequest>>;

/// Some of all ranks' requests, as one rank sees them. The lists are in the order of the partners.
struct RowBatch {
  /// This rank's own, and how many of them are for each rank.
  std::vector<Index> origins;
  Amounts outgoing;
  /// The rows here that ranks have named, and how many each has.
  std::vector<Index> rows;
  Amounts incoming;
};

/// How many rows of this size the host handles at once.
Index rows_at_once(const GroupState& group, Index row_bytes);

/// Tells each row's owner, and visits batches of about `most_rows`, equally many on every rank.
/// All ranks call it together. It returns whether any of them `has_more`.
bool for_each_batch(const Ranks& ranks, const RowRequests& requests, Index most_rows, bool has_more,
                    const std::function<void(const RowBatch&)>& visit);

/// The same for the far rows of `owners` that `indices` name. An origin is a position there.
void for_each_batch(const std::string& label, const LocalShards& indices, const LocalShards& owners,
                    const std::function<void(const RowBatch&)>& visit);

/// A copy in pinned memory, for kernels.
Region pinned_list(GroupState& group, std::span<const Index> values);
/// The local devices that own any of these rows.
std::vector<DeviceId> owners_of(const Partition& partition, std::span<const Index> rows);

/// A kernel's flag from `repeat_until`, taken while the step is recorded.
struct StopFlag {
  const int* flag = nullptr;
  std::vector<Access> accesses;
};

/// Queues the copy of local rows to pinned memory, one after another.
Region pack_rows(const std::string& label, const LocalShards& from, std::span<const Index> rows);
/// The reverse.
void unpack_rows(const std::string& label, const LocalShards& to, std::span<const Index> rows,
                 const Region& packed, const PerDevice<StopFlag>& stop_flags);

/// Waits for `packed`, passes the rows in it to other ranks, and returns theirs, in pinned memory.
Region pass_rows(GroupState& group, Index row_bytes, const Amounts& outgoing, const Region& packed,
                 const Amounts& incoming);

/// One device's part of `pack_rows` or `unpack_rows`. `list` holds pairs of a row of the shard and
/// its place in `packed`.
void emit_row_copies(const std::string& label, const LocalShards& shards, DeviceId device,
                     const Region& list, const Region& packed, const StopFlag* unpacking);

}  // namespace pk::detail
