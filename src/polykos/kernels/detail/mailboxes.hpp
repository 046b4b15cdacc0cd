#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include <polykos/array/detail/partition.hpp>
#include <polykos/array/detail/tiling.hpp>
#include <polykos/backend/detail/halving.hpp>
#include <polykos/runtime/detail/group_state.hpp>

namespace pk::detail {

/// Tells a kernel on any device where each device left its partial results. In a large group, one
/// of these devices stands for several adjacent ones.
struct MailboxTable {
  const std::byte* boxes[max_near_devices] = {};
  /// Device d has the tiles from first_tile[d] up to first_tile[d + 1].
  int first_tile[max_near_devices + 1] = {};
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
///
/// Unless the group is compact, a rank's mailboxes share one pinned buffer. Values of tiles are
/// gathered there from all ranks. Subtrees are gathered from a few, joined into one mailbox, and
/// gathered again.
class Mailboxes {
 public:
  /// Each has `fixed_bytes` for subtrees, or else `tile_bytes` for each tile of its device. The
  /// partition must outlive this.
  Mailboxes(GroupState& group, const Partition& partition, const Tiling& tiling, Index fixed_bytes,
            Index tile_bytes);

  // For local devices.
  const Region& of(DeviceId device) const { return mailbox_of(device).region; }
  Interval tiles_of(DeviceId device) const { return mailbox_of(device).tiles; }

  /// Queues a kernel that joins the table's mailboxes, which it reads, into one.
  using Join =
      std::function<void(const MailboxTable&, std::vector<Access> reads, const Region& to)>;
  // Call one of these between the writing and the reading.
  void share_tiles(const std::string& label) const;
  void share_subtrees(const std::string& label, const Join& join) const;

  // For a kernel that reads them all.
  const MailboxTable& table() const { return table_; }
  std::vector<Access> reads() const { return reads_of(last_boxes()); }
  int tile_count() const { return table_.first_tile[table_.devices]; }

 private:
  struct Mailbox {
    Region region;
    Interval tiles;
  };

  /// Mailboxes that lie end to end. Without rounds, they are all joined from this rank's own.
  struct Stage {
    std::span<const Halving> rounds;
    /// The first rank of each mailbox of subtrees, and the end.
    std::vector<Index> ranks;
    std::vector<Mailbox> boxes;
  };

  static void list(std::span<const Mailbox> boxes, MailboxTable& table);
  static std::vector<Access> reads_of(std::span<const Mailbox> boxes);
  const Mailbox& mailbox_of(DeviceId device) const {
    return local_[device.index - group_.first_local().index];
  }
  std::span<const Mailbox> last_boxes() const {
    return stages_.empty() ? local_ : stages_.back().boxes;
  }
  const Mailbox& own_box(const Stage& stage) const;
  Index first_tile(Index device) const;
  Index first_tile_of_rank(Index rank) const;
  Region pinned(Index bytes) const;
  void place_tiles();
  void place_subtrees(Index box_bytes);
  void emit_rounds(const std::string& label, const Stage& stage,
                   const std::function<Index(Index)>& offset_of) const;

  GroupState& group_;
  const Partition& partition_;
  Tiling tiling_;
  Index tile_bytes_;
  std::vector<Mailbox> local_;
  std::vector<Stage> stages_;
  MailboxTable table_;
};

}  // namespace pk::detail
