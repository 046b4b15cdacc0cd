#pragma once

#include <memory>
#include <string>
#include <vector>

#include <polykos/backend/portability.hpp>
#include <polykos/device/counters.hpp>
#include <polykos/device/group_options.hpp>
#include <polykos/device/handle.hpp>

namespace pk {

namespace detail {
class GroupState;

/// The library's door to the state behind its public handles.
struct Internals {
  template <class Public>
  POLYKOS_FUNCTION static const auto& state(const Public& handle) {
    return handle.state_;
  }
  template <class Public, class... Arguments>
  static Public make(Arguments&&... arguments) {
    return Public(static_cast<Arguments&&>(arguments)...);
  }
};
}  // namespace detail

/// The devices that arrays are spread over. Copies refer to the same devices. One thread at a time
/// may use a group and its arrays. Calls queue work and return, unless they say that they wait.
class Group {
 public:
  int size() const;
  const DeviceInfo& info(DeviceId device) const;
  bool is_simulated() const;
  /// For people, for example "4 devices on 1 GPU (NVIDIA H200)".
  std::string description() const;
  /// The bytes that could be allocated now. Devices that share a GPU share them.
  Index free_memory(DeviceId device) const;

  /// Each device's share of the arrays that are made from now on.
  const std::vector<double>& balance() const;
  void set_balance(std::vector<double> weights) const;

  /// The route between two devices. The first call for a pair proves it, and waits.
  Route route(DeviceId first, DeviceId second) const;
  /// A new group on some of these GPUs or slices, with queues and arrays of its own, so that
  /// another thread can use it at the same time. Making one waits for its GPUs, so do that up
  /// front.
  Group subgroup(const std::vector<DeviceId>& devices) const;
  /// Binds the calling thread to the CPUs next to a device's GPU, among those that the process was
  /// given. Any thread may call this.
  void place_this_thread(DeviceId device) const;

  const Counters& counters() const;

  /// Waits for all queued work. Results never need this; timings do.
  void fence() const;

 private:
  friend detail::Internals;
  explicit Group(std::shared_ptr<detail::GroupState> state);
  detail::Handle<detail::GroupState> state_;
};

}  // namespace pk
