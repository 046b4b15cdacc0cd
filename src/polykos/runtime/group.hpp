#pragma once

#include <memory>
#include <string>
#include <vector>

#include <polykos/runtime/counters.hpp>
#include <polykos/runtime/group_options.hpp>
#include <polykos/support/detail/handle.hpp>

namespace pk {

namespace detail {
class GroupState;
}  // namespace detail

/// The devices that arrays are spread over. Copies refer to the same devices. One thread at a time
/// may use a group and its arrays. Calls queue work and return, unless they say that they wait.
class Group {
 public:
  /// How many devices it has, on all ranks together. At most `max_devices`.
  int size() const;
  /// For a device of any rank. Throws UsageError if there is no such device.
  const DeviceInfo& info(DeviceId device) const;
  /// The processes that it spans. Each of them makes the same calls on the group and its arrays.
  const Ranks& ranks() const;
  /// This process's devices: all of them, unless the group spans several ranks.
  std::vector<DeviceId> local_devices() const;
  /// Whether its devices are simulated on the CPU, as in a host build.
  bool is_simulated() const;
  /// For people, for example "4 devices on 1 GPU (NVIDIA H200)".
  std::string description() const;
  /// The bytes that could be allocated now on a local device. Devices that share a GPU share them.
  Index free_memory(DeviceId device) const;

  /// Each device's share of the arrays that are made from now on.
  const std::vector<double>& balance() const;
  /// Throws UsageError unless there is one finite weight for each device, none negative, not all 0.
  void set_balance(std::vector<double> weights) const;

  /// The route between two devices. The first call for a pair proves it, and waits.
  Route route(DeviceId first, DeviceId second) const;
  /// A new group on some of the local GPUs or slices, with queues and arrays of its own, so that
  /// another thread can use it at the same time. Making one waits for its GPUs, so do that up
  /// front.
  Group subgroup(const std::vector<DeviceId>& devices) const;
  /// Binds the calling thread to the CPUs next to a device's GPU, among those that the process was
  /// given. Any thread may call this.
  void place_this_thread(DeviceId device) const;

  /// For this rank's devices.
  const Counters& counters() const;

  /// Waits for all queued work, on every rank. Results never need this; timings do.
  void fence() const;

 private:
  friend detail::Internals;
  explicit Group(std::shared_ptr<detail::GroupState> state);
  detail::Handle<detail::GroupState> state_;
};

}  // namespace pk
