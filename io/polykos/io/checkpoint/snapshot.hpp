#pragma once

#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <polykos/io/checkpoint/file.hpp>
#include <polykos/io/detail/runs.hpp>
#include <polykos/runtime/detail/operation.hpp>
#include <polykos/runtime/group.hpp>

namespace pk::io::detail {

/// The values of a checkpoint's items at one step, for another thread to read. It keeps its memory
/// from one step to the next. Each rank has its own boxes of the arrays, and rank 0 all the rest.
class Snapshot {
 public:
  Snapshot(Ranks ranks, Index most_device_bytes, Index most_host_bytes)
      : ranks_(std::move(ranks)),
        most_device_bytes_(most_device_bytes),
        most_host_bytes_(most_host_bytes) {}

  /// On the thread of `group`, which is null if all items are on the host. Waits for the group.
  /// False if there was no room: `stream` then reads the items themselves, which must not change.
  /// All ranks call it, and they choose one place for the copy.
  bool take(const Group* group, const std::vector<CheckpointItem>& items);

  /// Of what the items hold on the devices of all ranks.
  Index bytes() const { return total_bytes_; }
  /// Gives this rank's bytes of an item, in runs that are not empty. One thread at a
  /// time may call it, whichever that is.
  void stream(std::size_t item, const PutBytes& put);

 private:
  /// Some of a device's box, or all of an item. It is in `host` unless `device` has a buffer.
  struct Piece {
    std::size_t item;
    Runs runs;
    pk::detail::Region device{};
    std::span<const std::byte> host{};
    /// Whether `device` is a copy already.
    bool is_copy = false;
    /// What puts `device` in C order, unless it is so. Such a piece has a few MiB.
    std::optional<pk::detail::BoxCopy> packing{};

    Index bytes_on_device() const;
    /// Copies its bytes from `offset` on, as many as `to` has.
    pk::detail::Operation copy(pk::detail::QueueId queue, const char* label,
                               const pk::detail::Region& to, Index offset) const;
  };

  void list_pieces(const std::vector<CheckpointItem>& items);
  void add_array(std::size_t item, const pk::detail::ArrayState& array);
  std::unique_ptr<pk::detail::ArrayState> ordered_copy(const pk::detail::ArrayState& array) const;
  bool find_room_on_devices(const Group& group);
  bool copy_on_devices(const Group& group);
  bool find_room_on_host();
  bool copy_to_host();
  void download(const Piece& piece, const TakeSlab& take);

  Ranks ranks_;
  Index most_device_bytes_;
  Index most_host_bytes_;
  Index own_bytes_ = 0;
  Index total_bytes_ = 0;
  std::vector<Piece> pieces_;
  std::vector<std::vector<std::byte>> numbers_;
  /// By the device's index.
  std::map<int, pk::detail::BufferPtr> device_copies_;
  std::vector<std::byte> host_copy_;
  /// Queues of its own, so that downloads neither wait for the run nor hold it up.
  std::optional<Group> downloader_;
  /// The index in the whole group of its first device.
  int first_local_ = 0;
  pk::detail::BufferPtr pinned_slab_;
};

}  // namespace pk::io::detail
