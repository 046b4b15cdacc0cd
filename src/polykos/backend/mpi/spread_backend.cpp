#include <algorithm>
#include <utility>

#include <polykos/backend/mpi/spread_backend.hpp>

namespace pk::detail {
namespace {

class SpreadBackend final : public Backend {
 public:
  SpreadBackend(std::unique_ptr<Backend> local, int rank, int first_local)
      : inner_(std::move(local)),
        devices_(inner_->devices()),
        local_{first_local, first_local + std::ssize(devices_)} {
    for (DeviceInfo& info : devices_) info.rank = rank;
  }

  const std::vector<DeviceInfo>& devices() const override { return devices_; }
  Interval local_devices() const override { return local_; }
  bool is_spread() const override { return true; }

  std::unique_ptr<Backend> share(const std::vector<DeviceId>& chosen) const override {
    std::vector<DeviceId> own(chosen.size());
    std::ranges::transform(chosen, own.begin(), [&](DeviceId device) { return inner(device); });
    return inner_->share(own);
  }

  std::size_t free_memory(Place place) const override { return inner_->free_memory(inner(place)); }
  void* allocate(Place place, std::size_t bytes) override {
    return is_elsewhere(place) ? this : inner_->allocate(inner(place), bytes);
  }
  void release(Place place, void* memory) noexcept override {
    inner_->release(inner(place), memory);
  }
  bool enable_peer_access(DeviceId device, DeviceId peer) override {
    return inner_->enable_peer_access(inner(device), inner(peer));
  }
  bool is_single_device_address(const void* address) const override {
    return inner_->is_single_device_address(address);
  }

  void launch(QueueId queue, const std::string& label, const Work& work) override {
    inner_->launch(inner(queue), label, work);
  }
  void copy(QueueId queue, const std::string& label, const Copy& copy) override {
    Copy own = copy;
    own.to_place = inner(copy.to_place);
    own.from_place = inner(copy.from_place);
    for (Copy& further : own.joined) {
      further.to_place = own.to_place;
      further.from_place = inner(further.from_place);
    }
    inner_->copy(inner(queue), label, own);
  }
  void record(EventId event) override { inner_->record(inner(event)); }
  void wait(QueueId queue, EventId event) override { inner_->wait(inner(queue), inner(event)); }
  void synchronize(EventId event) override { inner_->synchronize(inner(event)); }

  void begin_timing() override { inner_->begin_timing(); }
  std::vector<DeviceTiming> end_timing() override { return inner_->end_timing(); }
  bool has_graphs() const override { return inner_->has_graphs(); }
  std::unique_ptr<Graph> capture(QueueId origin, const std::function<void()>& enqueue) override {
    return inner_->capture(inner(origin), enqueue);
  }

 private:
  bool is_local(DeviceId device) const { return local_.contains({device.index, device.index + 1}); }
  bool is_elsewhere(Place place) const { return !place.pinned && !is_local(place.device); }

  DeviceId inner(DeviceId device) const {
    return {is_local(device) ? device.index - static_cast<int>(local_.begin) : 0};
  }
  Place inner(Place place) const { return {inner(place.device), place.pinned}; }
  QueueId inner(QueueId queue) const { return {inner(queue.device), queue.lane}; }
  EventId inner(EventId event) const { return {inner(event.queue), event.slot}; }

  std::unique_ptr<Backend> inner_;
  std::vector<DeviceInfo> devices_;
  Interval local_;
};

}  // namespace

std::unique_ptr<Backend> make_spread_backend(std::unique_ptr<Backend> local, int rank,
                                             int first_local) {
  return std::make_unique<SpreadBackend>(std::move(local), rank, first_local);
}

}  // namespace pk::detail
