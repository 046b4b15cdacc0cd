#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <mutex>
#include <random>
#include <set>
#include <thread>
#include <utility>

#include <polykos/backend/detail/launch_turn.hpp>
#include <polykos/backend/host/host_memory.hpp>
#include <polykos/backend/host/simulated_backend.hpp>
#include <polykos/support/error.hpp>
#include <polykos/trace/detail/annotation.hpp>
#include <polykos/trace/detail/tracer.hpp>

namespace pk::detail {
namespace {

constexpr std::size_t alignment = 256;
constexpr std::size_t backlog_limit = 4096;
constexpr std::size_t large_allocation = std::size_t{16} << 20;

/// `work`, which also writes its event if the thread has an annotation now.
Work traced_when_run(const Work& work) {
  const AnnotationPtr annotation = current_annotation();
  if (!annotation) return work;
  return [work, annotation, issued = trace_clock()](const Space& space) {
    DeviceEvent event{.category = "kernel", .name = {}, .start = trace_clock(), .issued = issued};
    work(space);
    event.end = trace_clock();
    annotation->apply_to(event);
    annotation->tracer->write(event);
  };
}

class SimulatedBackend;

// `launch_turn` guards these, and every backend's queues.
std::set<SimulatedBackend*>& simulated_backends() {
  static auto* const all = new std::set<SimulatedBackend*>;  // Outlives a static Group.
  return *all;
}
int running_work = 0;

class SimulatedBackend final : public Backend {
 public:
  SimulatedBackend(std::shared_ptr<Session> session, int devices, SimulatedLinks links,
                   std::uint64_t seed)
      : session_(std::move(session)),
        space_(session_->make_space(nullptr)),
        links_(links),
        random_(seed),
        queues_(static_cast<std::size_t>(devices) * lane_count) {
    for (int device = 0; device < devices; ++device) {
      devices_.push_back({DeviceKind::simulated, "simulated device", "", device, 0, 0});
    }
    const std::lock_guard turn(launch_turn);
    simulated_backends().insert(this);
  }
  ~SimulatedBackend() override {
    const std::lock_guard turn(launch_turn);
    simulated_backends().erase(this);
  }
  SimulatedBackend(const SimulatedBackend&) = delete;
  SimulatedBackend& operator=(const SimulatedBackend&) = delete;

  void finish_own_work() {
    while (backlog_ > 0 && last_user_ == std::this_thread::get_id()) run_one();
  }

  const std::vector<DeviceInfo>& devices() const override { return devices_; }
  std::unique_ptr<Backend> share(const std::vector<DeviceId>& chosen) const override {
    auto shared = std::make_unique<SimulatedBackend>(session_, static_cast<int>(chosen.size()),
                                                     links_, std::mt19937_64(random_)());
    std::ranges::transform(chosen, shared->devices_.begin(),
                           [&](DeviceId device) { return devices_[device.index]; });
    return shared;
  }

  std::size_t free_memory(Place /*place*/) const override { return available_host_memory(); }

  void* allocate(Place place, std::size_t bytes) override {
    // Linux grants more than it has, and kills the process when the pages are touched.
    if (bytes >= large_allocation && bytes > free_memory(place)) return nullptr;
    void* memory = std::aligned_alloc(alignment, (bytes + alignment - 1) / alignment * alignment);
    // Poison, so that reading what nothing has written shows.
    if (memory != nullptr) std::memset(memory, 0xA5, bytes);
    return memory;
  }

  void release(Place /*place*/, void* memory) noexcept override { std::free(memory); }

  bool enable_peer_access(DeviceId device, DeviceId peer) override {
    if (links_ == SimulatedLinks::absent) return false;
    peers_.emplace(device.index, peer.index);
    return true;
  }

  bool is_single_device_address(const void* address) const override {
    // An object with virtual functions points at a table of them.
    return is_mapped_address(address) && !is_constant_address(address);
  }

  void launch(QueueId queue, const std::string& /*label*/, const Work& work) override {
    push(queue, {traced_when_run(work), {}});
  }

  void copy(QueueId queue, const std::string& label, const Copy& copy) override {
    const bool reads_peer = crosses_link(queue, label, copy.from_place);
    const bool writes_peer = crosses_link(queue, label, copy.to_place);
    for (const Copy& further : copy.joined) crosses_link(queue, label, further.from_place);
    const bool corrupt = (reads_peer || writes_peer) && links_ == SimulatedLinks::faulty;
    launch(queue, label, [=](const Space& space) {
      enqueue_copy(space, label, copy);
      if (corrupt) static_cast<std::byte*>(copy.to)[copy.bytes / 2] ^= std::byte{0x10};
    });
  }

  void record(EventId event) override {
    const std::lock_guard turn(launch_turn);
    Queue& queue = queues_[event.queue.index()];
    queue.events[event.slot] = queue.done + queue.items.size();
  }

  void wait(QueueId queue, EventId event) override { push(queue, {{}, position_of(event)}); }

  // Stops as soon as the event is reached, so that work which the host forgot stays undone.
  void synchronize(EventId event) override {
    const std::lock_guard turn(launch_turn);
    const Position position = position_of(event);
    while (!reached(position)) run_one();
  }

  void begin_timing() override {}
  std::vector<DeviceTiming> end_timing() override {
    return std::vector<DeviceTiming>(devices_.size());
  }

  bool has_graphs() const override { return false; }
  std::unique_ptr<Graph> capture(QueueId /*origin*/,
                                 const std::function<void()>& /*enqueue*/) override {
    throw DeviceError("simulated devices have no graphs");
  }

 private:
  struct Position {
    int queue = 0;
    std::uint64_t count = 0;
  };
  struct Item {
    Work work;
    Position after;
  };
  struct Queue {
    std::deque<Item> items;
    std::uint64_t done = 0;
    std::uint64_t events[events_per_queue] = {};
  };

  Position position_of(EventId event) const {
    return {event.queue.index(), queues_[event.queue.index()].events[event.slot]};
  }
  bool reached(Position position) const { return queues_[position.queue].done >= position.count; }

  bool crosses_link(QueueId queue, const std::string& label, Place place) const {
    if (place.pinned || place.device == queue.device) return false;
    if (peers_.contains({queue.device.index, place.device.index})) return true;
    throw DeviceError(fmt::format("copy '{}' on device {} has no peer access to device {}", label,
                                  queue.device.index, place.device.index));
  }

  void push(QueueId queue, Item item) {
    const std::lock_guard turn(launch_turn);
    last_user_ = std::this_thread::get_id();
    queues_[queue.index()].items.push_back(std::move(item));
    ++backlog_;
    while (backlog_ > backlog_limit) run_one();
  }

  bool is_ready(const Queue& queue) const {
    return !queue.items.empty() && reached(queue.items.front().after);
  }

  Queue* any_ready_queue() {
    // Among thousands of queues, a fair draw would cost more than the work.
    if (std::ssize(devices_) > max_near_devices) {
      std::size_t next = random_() % queues_.size();
      while (!is_ready(queues_[next])) next = (next + 1) % queues_.size();
      return &queues_[next];
    }
    ready_.clear();
    for (Queue& queue : queues_) {
      if (is_ready(queue)) ready_.push_back(&queue);
    }
    return ready_[random_() % ready_.size()];
  }

  // Often stays on one queue: a device must be able to run far ahead of the others.
  void run_one() {
    const bool can_stay = current_ != nullptr && is_ready(*current_);
    if (!can_stay || random_() % 4 == 0) current_ = any_ready_queue();
    const Item item = std::move(current_->items.front());
    current_->items.pop_front();
    ++current_->done;
    --backlog_;
    if (!item.work) return;
    ++running_work;
    try {
      item.work(*space_);
    } catch (...) {
      --running_work;
      throw;
    }
    --running_work;
  }

  std::shared_ptr<Session> session_;
  std::unique_ptr<Space> space_;
  SimulatedLinks links_;
  std::mt19937_64 random_;
  std::vector<DeviceInfo> devices_;
  std::vector<Queue> queues_;
  std::vector<Queue*> ready_;
  Queue* current_ = nullptr;
  std::size_t backlog_ = 0;
  std::thread::id last_user_;
  std::set<std::pair<int, int>> peers_;
};

}  // namespace

std::unique_ptr<Backend> make_simulated_backend(std::shared_ptr<Session> session, int devices,
                                                SimulatedLinks links, std::uint64_t seed) {
  return std::make_unique<SimulatedBackend>(std::move(session), devices, links, seed);
}

void finish_simulated_work() {
  const std::lock_guard turn(launch_turn);
  if (running_work > 0) return;
  for (SimulatedBackend* backend : simulated_backends()) backend->finish_own_work();
}

}  // namespace pk::detail
