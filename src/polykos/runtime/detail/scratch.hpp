#pragma once

#include <memory>
#include <string>
#include <vector>

#include <polykos/runtime/detail/operation.hpp>
#include <polykos/runtime/detail/per_device.hpp>

namespace pk::detail {

/// A copy of something on each of this rank's devices.
struct ReplicatedStorage {
  std::vector<BufferPtr> copies;
  /// Small objects only: pinned memory through which a kernel can hand the host a result.
  BufferPtr mirror;
};

/// Memory that a group keeps and reuses, so that steps after the first allocate nothing.
class Scratch {
 public:
  explicit Scratch(std::shared_ptr<Executor> executor);

  /// Working space for one kernel after another on the device's compute queue.
  template <class T>
  T* partials(DeviceId device, Index count, std::vector<Access>& accesses) {
    return access<T>(partial_bytes(device, count * Index{sizeof(T)}), Usage::write, accesses);
  }
  /// Working space that lasts for all the kernels of one call.
  Region workspace(DeviceId device, Index bytes);
  /// The same for what a call adds to arrays, since its kernels may need the workspace too.
  Region sums(DeviceId device, Index bytes);
  /// Where strided bytes lie side by side on their way to or from the device.
  Region packing(DeviceId device, Index bytes);
  /// Counters of arrived teams. They start at zero, and each kernel leaves them so.
  unsigned* arrivals(DeviceId device, Index count, std::vector<Access>& accesses);
  /// Where a device leaves a small message for the kernels of all devices.
  Region mailbox(Place place, Index bytes);

  /// What pinned memory holds, while the host passes it between devices.
  enum class Parcel { outgoing, incoming, list };
  /// Its last use may still be queued.
  Region parcel(Parcel kind, Index bytes);

  /// Small objects come from a pool, to which they return when their buffers' last owner goes.
  ReplicatedStorage replicated(Index bytes, const std::string& label);

 private:
  Region partial_bytes(DeviceId device, Index bytes);
  bool grow(BufferPtr& buffer, Place place, Index bytes, const char* label);

  std::shared_ptr<Executor> executor_;
  Interval local_;
  PerDevice<BufferPtr> partials_;
  PerDevice<BufferPtr> workspaces_;
  PerDevice<BufferPtr> sums_;
  PerDevice<BufferPtr> packings_;
  PerDevice<BufferPtr> arrivals_;
  PerDevice<BufferPtr> mailboxes_;
  BufferPtr parcels_[3];
  std::vector<ReplicatedStorage> pool_;
};

}  // namespace pk::detail
