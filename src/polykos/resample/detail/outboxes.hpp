#pragma once

#include <string>
#include <vector>

#include <polykos/array/detail/array_state.hpp>
#include <polykos/backend/detail/atomics.hpp>

namespace pk::detail {

/// Where other devices leave the ancestors of a device's items.
struct Inbox {
  /// One byte for each item: set where a run of copies of one ancestor starts. Clear between calls.
  Region marks;
  /// The ancestors, at the marked positions. With peer access this is the destination itself.
  Region values;
};

/// Where a kernel lists what belongs in the inboxes of devices that are not near.
struct Outbox {
  AtomicWord* count = nullptr;
  Index* positions = nullptr;
  std::byte* values = nullptr;
};

/// An outbox for each of this rank's devices, and the messages that empty them.
class Outboxes {
 public:
  /// Queues its clearing. It takes each of the device's items of `array`, and `spare` more.
  Outbox open(const ArrayState& array, DeviceId device, Index spare, std::vector<Access>& accesses);
  /// Queues the host's part: it waits for the lists, and fills this rank's inboxes from the lists
  /// of those ranks that have something for it.
  void deliver(const std::string& label, const ArrayState& array,
               const PerDevice<Inbox>& inboxes) const;

 private:
  struct Box {
    BufferPtr count;
    BufferPtr pinned_count;
    BufferPtr positions;
    BufferPtr values;
  };
  std::vector<Box> boxes_;
};

}  // namespace pk::detail
