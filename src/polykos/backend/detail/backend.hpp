#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <polykos/backend/detail/space.hpp>
#include <polykos/backend/device_info.hpp>
#include <polykos/support/index.hpp>

namespace pk::detail {

/// Each device has one queue of each kind, so that copies in both directions overlap kernels.
enum class Lane { compute, upload, download };
inline constexpr int lane_count = 3;

struct QueueId {
  DeviceId device;
  Lane lane = Lane::compute;

  int index() const { return device.index * lane_count + static_cast<int>(lane); }
  static QueueId from_index(int index) {
    return {DeviceId{index / lane_count}, static_cast<Lane>(index % lane_count)};
  }
};

/// One of the reusable events that belong to a queue.
struct EventId {
  QueueId queue;
  int slot = 0;
};
inline constexpr int events_per_queue = 129;

/// Where memory lives: on a device, or in pinned host memory that every device can address.
struct Place {
  DeviceId device;
  bool pinned = false;
};

struct Copy {
  void* to = nullptr;
  const void* from = nullptr;
  std::size_t bytes = 0;
  Place to_place;
  Place from_place;
  bool by_kernel = false;
  std::string_view route{};  ///< For traces: the route's name, if the bytes are crossing devices.
  std::shared_ptr<const BoxCopy> box{};  ///< Null where the bytes are consecutive.
  /// Further copies to the same device, which the same kernel makes.
  std::vector<Copy> joined{};

  PlacedBox placed() const { return {to, from, box ? *box : BoxCopy{static_cast<Index>(bytes)}}; }
};

inline void enqueue_copy(const Space& space, const std::string& label, const Copy& copy) {
  if (copy.box || !copy.joined.empty()) {
    std::vector<PlacedBox> boxes{copy.placed()};
    for (const Copy& further : copy.joined) boxes.push_back(further.placed());
    space.copy_boxes(label, boxes);
  } else if (copy.by_kernel) {
    space.copy_by_kernel(label, copy.to, copy.from, copy.bytes);
  } else {
    space.copy(label, copy.to, copy.from, copy.bytes);
  }
}

/// Launches kernels on the space that it is given, without waiting for them.
using Work = std::function<void(const Space&)>;

/// Captured work. It must not outlive its back end.
class Graph {
 public:
  virtual ~Graph() = default;
  /// Enqueues the whole graph on the queue that it was captured from.
  virtual void launch() = 0;
};

/// Queues, events and memory for the devices of one group. A queue runs its work in order, and
/// nothing but events orders one queue after another. One thread calls it at a time.
class Backend {
 public:
  virtual ~Backend() = default;

  /// Those that this process drives.
  virtual const std::vector<DeviceInfo>& devices() const = 0;
  /// Their numbers in the group, by which the calls below name them.
  virtual Interval local_devices() const { return {0, std::ssize(devices())}; }
  /// Whether other processes drive some of the group's devices.
  virtual bool is_spread() const { return false; }
  /// A back end with queues of its own on some of these devices, for another thread.
  virtual std::unique_ptr<Backend> share(const std::vector<DeviceId>& chosen) const = 0;
  virtual std::size_t free_memory(Place place) const = 0;
  /// Returns null when there is no room.
  virtual void* allocate(Place place, std::size_t bytes) = 0;
  /// No queued work may still use the memory.
  virtual void release(Place place, void* memory) noexcept = 0;
  /// Lets `device` address the memory of `peer`, one way. True means offered, not proven.
  virtual bool enable_peer_access(DeviceId device, DeviceId peer) = 0;
  /// Whether a kernel could use this address on at most one of the devices.
  virtual bool is_single_device_address(const void* address) const = 0;

  virtual void launch(QueueId queue, const std::string& label, const Work& work) = 0;
  virtual void copy(QueueId queue, const std::string& label, const Copy& copy) = 0;
  virtual void record(EventId event) = 0;
  /// Holds `queue` back until the work before the event's latest `record` is done.
  virtual void wait(QueueId queue, EventId event) = 0;
  virtual void synchronize(EventId event) = 0;

  /// Times the launches on the local compute queues until `end_timing`. All queues must be idle at
  /// both calls. Simulated devices give zeros.
  virtual void begin_timing() = 0;
  virtual std::vector<DeviceTiming> end_timing() = 0;

  virtual bool has_graphs() const = 0;
  /// Turns what `enqueue` puts on `origin`, and on queues that wait for it, into a graph without
  /// running it. Throws DeviceError if that fails, and the queues stay usable.
  virtual std::unique_ptr<Graph> capture(QueueId origin, const std::function<void()>& enqueue) = 0;
};

}  // namespace pk::detail
