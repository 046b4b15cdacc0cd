#pragma once

#include <functional>
#include <string>
#include <vector>

#include <polykos/particles/detail/capacity.hpp>

// Every call that reorders rows packs them on each device, sends runs of them, and unpacks those.
namespace pk::detail {

/// Rows `sent` of one device's outbox, which go to another's inbox from `slot` on.
struct Shipment {
  DeviceId from;
  Interval sent;
  DeviceId to;
  Index slot = 0;
};

/// Those that touch this rank, in the order of `from` and then `to`.
using Shipments = std::vector<Shipment>;

/// For outboxes that hold the rows from `starts[device]` to the next start. An inbox starts with
/// the first of those rows that its device owns.
Shipments shipments_in_order(const GroupState& group, const std::vector<Index>& starts,
                             const Partition& to);

void send_shipments(GroupState& group, const std::string& label, const Shipments& shipments,
                    Index row_bytes, const Regions& outboxes, const Regions& inboxes);

/// Where the rows of an array go.
struct Migration {
  explicit Migration(const GroupState& group) : picks(group), order(group) {}

  Shipments shipments;
  /// For each device, or unset where rows keep their order: the LocalRow of its shard for each row
  /// of its outbox, and the LocalRow of its inbox for each row of its new shard.
  Regions picks;
  Regions order;
};

/// Installs `to`, and fills its first rows from `from`, which may be the same array. Each room
/// holds the rows that its device sends, and those that it gets.
void migrate(const std::string& label, const Reshaping& to, const ArrayState& from,
             const Migration& migration, const Regions& rooms);

/// What `keep_rows` needs on a device.
Index room_to_keep_rows(const Reshaping& next, DeviceId device);
/// Installs it, and moves the rows that remain to their new places.
void keep_rows(const std::string& label, const Reshaping& next, const Regions& rooms);

/// `emit(device, pinned)` queues the writing of a device's numbers. Waits, and returns so many for
/// each device of every rank.
std::vector<Index> ask_devices(const Group& group, Index each,
                               const std::function<void(DeviceId, const Region&)>& emit);

/// Runs `allocate`, and throws on every rank if it does on one. Also proves this rank's routes,
/// which takes memory.
void secure(const Group& group, const std::function<void()>& allocate);

}  // namespace pk::detail
