#pragma once

#include <string>
#include <vector>

#include <polykos/array/detail/partition.hpp>
#include <polykos/array/detail/tiling.hpp>
#include <polykos/runtime/detail/group_state.hpp>

namespace pk::detail {

/// Tells a kernel on any device where each device left its partial results.
struct MailboxTable {
  const std::byte* boxes[max_devices] = {};
  /// Device d has the tiles from first_tile[d] up to first_tile[d + 1].
  int first_tile[max_devices + 1] = {};
  int devices = 0;

  /// For mailboxes that hold one value for each of their device's tiles.
  template <class T>
  POLYKOS_FUNCTION const T& of_tile(int tile) const {
    int device = 0;
    while (tile >= first_tile[device + 1]) ++device;
    return reinterpret_cast<const T*>(boxes[device])[tile - first_tile[device]];
  }
};

/// Memory that each device writes and all devices read: on the device where every other has peer
/// access to it, and pinned otherwise.
class Mailboxes {
 public:
  /// Each has `fixed_bytes`, and `tile_bytes` for each tile of its device.
  Mailboxes(GroupState& group, const Partition& partition, const Tiling& tiling, Index fixed_bytes,
            Index tile_bytes);

  const Region& of(DeviceId device) const { return regions_[device.index]; }
  Interval tiles_of(DeviceId device) const {
    return {table_.first_tile[device.index], table_.first_tile[device.index + 1]};
  }
  const MailboxTable& table() const { return table_; }
  /// Call between the writing and the reading, for the sake of other ranks.
  void share(const std::string& label) const { group_.share(label, regions_); }
  /// For a kernel that reads them all.
  std::vector<Access> reads() const;

 private:
  GroupState& group_;
  std::vector<Region> regions_;
  MailboxTable table_;
};

}  // namespace pk::detail
