#include <algorithm>
#include <array>
#include <utility>

#include <polykos/backend/detail/traced_backend.hpp>
#include <polykos/trace/detail/tracer.hpp>

namespace pk::detail {
namespace {

class TracedBackend final : public Backend {
 public:
  TracedBackend(std::shared_ptr<Tracer> tracer, std::unique_ptr<Backend> inner,
                std::vector<int> numbers)
      : tracer_(std::move(tracer)),
        inner_(std::move(inner)),
        numbers_(std::move(numbers)),
        awaited_(numbers_.size() * lane_count),
        first_stream_(tracer_->number_queues(static_cast<std::uint32_t>(awaited_.size()))) {}

  std::unique_ptr<Backend> share(const std::vector<DeviceId>& chosen) const override {
    const StartSpan span(tracer_.get());
    std::vector<int> numbers(chosen.size());
    std::ranges::transform(chosen, numbers.begin(), [&](DeviceId id) { return number_of(id); });
    return std::make_unique<TracedBackend>(tracer_, inner_->share(chosen), std::move(numbers));
  }

  void launch(QueueId queue, const std::string& label, const Work& work) override {
    const ScopedAnnotation scope(annotate(queue, label, std::nullopt));
    inner_->launch(queue, label, work);
  }

  void copy(QueueId queue, const std::string& label, const Copy& copy) override {
    const ScopedAnnotation scope(annotate(queue, label, facts_of(copy, queue.device)));
    inner_->copy(queue, label, copy);
  }

  void wait(QueueId queue, EventId event) override {
    std::vector<int>& awaited = awaited_[queue.index()];
    const int device = number_of(event.queue.device);
    if (std::ranges::count(awaited, device) == 0) awaited.push_back(device);
    inner_->wait(queue, event);
  }

  void synchronize(EventId event) override {
    const ScopedAnnotation scope({Annotation::Purpose::wait});
    const std::int64_t start = trace_clock();
    inner_->synchronize(event);
    HostEvent wait{"call", "polykos wait", start, trace_clock(), this_thread_number()};
    wait.device = number_of(event.queue.device);
    tracer_->write(wait);
  }

  // The waits before a capture are not the graph's, and its last ones are for no later work.
  std::unique_ptr<Graph> capture(QueueId origin, const std::function<void()>& enqueue) override {
    auto outside = std::exchange(awaited_, std::vector<std::vector<int>>(awaited_.size()));
    auto graph = inner_->capture(origin, enqueue);
    awaited_ = std::move(outside);
    return graph;
  }

  const std::vector<DeviceInfo>& devices() const override { return inner_->devices(); }
  std::size_t free_memory(Place place) const override { return inner_->free_memory(place); }
  void* allocate(Place place, std::size_t bytes) override { return inner_->allocate(place, bytes); }
  void release(Place place, void* memory) noexcept override { inner_->release(place, memory); }
  bool enable_peer_access(DeviceId device, DeviceId peer) override {
    return inner_->enable_peer_access(device, peer);
  }
  bool is_single_device_address(const void* address) const override {
    return inner_->is_single_device_address(address);
  }
  void record(EventId event) override { inner_->record(event); }
  void begin_timing() override { inner_->begin_timing(); }
  std::vector<DeviceTiming> end_timing() override { return inner_->end_timing(); }
  bool has_graphs() const override { return inner_->has_graphs(); }

 private:
  int number_of(DeviceId device) const { return numbers_[device.index]; }

  Annotation annotate(QueueId queue, const std::string& label, std::optional<CopyFacts> copy) {
    constexpr std::array<std::string_view, lane_count> lanes{"compute", "upload", "download"};
    return {Annotation::Purpose::work,
            tracer_.get(),
            label,
            {number_of(queue.device), first_stream_ + queue.index(),
             lanes.at(static_cast<std::size_t>(queue.lane))},
            std::exchange(awaited_[queue.index()], {}),
            copy};
  }

  CopyFacts facts_of(const Copy& copy, DeviceId driver) const {
    const Place from = copy.from_place;
    const Place to = copy.to_place;
    CopyFacts facts{.bytes = copy.bytes,
                    .from = from.pinned ? "pinned" : "device",
                    .to = to.pinned ? "pinned" : "device",
                    .route = copy.route};
    if (from.pinned || to.pinned) {
      facts.direction = !to.pinned ? "h2d" : from.pinned ? "h2h" : "d2h";
      facts.host_address = reinterpret_cast<std::uintptr_t>(from.pinned ? copy.from : copy.to);
    } else {
      facts.direction = from.device == to.device ? "d2d" : "peer";
    }
    const DeviceId other = from.device == driver ? to.device : from.device;
    if (other != driver && (!copy.route.empty() || facts.direction == "peer")) {
      facts.peer = number_of(other);
    }
    for (const Copy& further : copy.joined) {
      const CopyFacts more = facts_of(further, driver);
      facts.bytes += more.bytes;
      if (more.peer != facts.peer) facts.peer.reset();
      if (more.route.empty()) continue;
      facts.route = more.route;
      facts.direction = more.direction;
    }
    return facts;
  }

  std::shared_ptr<Tracer> tracer_;
  std::unique_ptr<Backend> inner_;
  std::vector<int> numbers_;
  /// For each queue, the devices that its next operation waits for.
  std::vector<std::vector<int>> awaited_;
  std::uint32_t first_stream_;
};

}  // namespace

std::unique_ptr<Backend> make_traced_backend(std::shared_ptr<Tracer> tracer,
                                             std::unique_ptr<Backend> inner) {
  std::vector<int> numbers;
  for (const DeviceInfo& info : inner->devices()) {
    numbers.push_back(tracer->number_group_device(info, static_cast<int>(numbers.size())));
  }
  return std::make_unique<TracedBackend>(std::move(tracer), std::move(inner), std::move(numbers));
}

StartSpan::StartSpan(Tracer* tracer) : tracer_(tracer) {
  if (tracer_ != nullptr) scope_.emplace(Annotation{Annotation::Purpose::start});
}

StartSpan::~StartSpan() {
  if (tracer_ == nullptr) return;
  tracer_->write(HostEvent{"phase", "polykos start", start_, trace_clock(), this_thread_number()});
}

}  // namespace pk::detail
