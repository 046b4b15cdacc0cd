#include <deque>
#include <map>
#include <mutex>
#include <utility>

#include <polykos/backend/cuda/cuda_backend.hpp>
#include <polykos/backend/cuda/nvtx_range.hpp>
#include <polykos/backend/cuda/queue.hpp>
#include <polykos/backend/cuda/slices.hpp>
#include <polykos/backend/cuda/stopwatch.hpp>
#include <polykos/backend/cuda/waiting.hpp>
#include <polykos/backend/host/host_memory.hpp>
#include <polykos/backend/host/placement.hpp>

namespace pk::detail {
namespace {

using cuda::check;
using cuda::GpuGuard;

/// One entry for each device, null for a whole GPU.
using Slices = std::vector<std::shared_ptr<cuda::GreenContext::element_type>>;

Slices make_all_slices(const std::vector<DeviceInfo>& devices) {
  std::map<int, std::vector<std::size_t>> members_by_gpu;
  for (std::size_t device = 0; device < devices.size(); ++device) {
    if (devices[device].kind == DeviceKind::slice) {
      members_by_gpu[devices[device].gpu].push_back(device);
    }
  }
  Slices slices(devices.size());
  for (const auto& [gpu, members] : members_by_gpu) {
    std::vector<int> sms;
    for (const std::size_t device : members) sms.push_back(devices[device].sms);
    auto made = cuda::make_slices(gpu, sms);
    for (std::size_t k = 0; k < members.size(); ++k) slices[members[k]] = std::move(made[k]);
  }
  return slices;
}

class CudaBackend final : public Backend {
 public:
  CudaBackend(std::shared_ptr<Session> session, std::vector<DeviceInfo> devices, Slices slices,
              Wait wait)
      : session_(std::move(session)),
        devices_(std::move(devices)),
        wait_(wait),
        slices_(std::move(slices)) {
    const std::lock_guard no_captures(cuda::capture_mutex());
    for (const DeviceInfo& device : devices_) near_cpus_.push_back(cpus_near(device.pci_address));
    for (int index = 0; index < static_cast<int>(devices_.size()) * lane_count; ++index) {
      const QueueId id = QueueId::from_index(index);
      queues_.emplace_back(*session_, gpu_of(id.device), slices_[id.device.index].get(), id.lane,
                           cuda::event_flags_for(wait));
    }
    // Kokkos zeroes each instance's scratch on the default stream, which ours do not wait for.
    for (const DeviceInfo& device : devices_) {
      const GpuGuard guard(device.gpu);
      check(cudaDeviceSynchronize(), "starting", device.gpu);
    }
  }

  const std::vector<DeviceInfo>& devices() const override { return devices_; }

  std::unique_ptr<Backend> share(const std::vector<DeviceId>& chosen) const override {
    std::vector<DeviceInfo> devices;
    Slices slices;
    for (const DeviceId device : chosen) {
      devices.push_back(devices_[device.index]);
      slices.push_back(slices_[device.index]);
    }
    return std::make_unique<CudaBackend>(session_, std::move(devices), std::move(slices), wait_);
  }

  std::size_t free_memory(Place place) const override {
    if (place.pinned) return available_host_memory();
    const int gpu = gpu_of(place.device);
    const GpuGuard guard(gpu);
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "reporting its free memory", gpu);
    return free;
  }

  void* allocate(Place place, std::size_t bytes) override {
    const int gpu = gpu_of(place.device);
    const GpuGuard guard(gpu);
    void* memory = nullptr;
    // Pinning touches the pages, which puts them on this thread's socket.
    const ScopedPlacement placement(place.pinned ? near_cpus_[place.device.index] : allowed_cpus());
    const cudaError_t status =
        place.pinned ? cudaHostAlloc(&memory, bytes, cudaHostAllocPortable | cudaHostAllocMapped)
                     : cudaMalloc(&memory, bytes);
    if (status == cudaErrorMemoryAllocation) {
      cudaGetLastError();
      return nullptr;
    }
    check(status, "allocating memory", gpu);
    return memory;
  }

  void release(Place place, void* memory) noexcept override {
    const GpuGuard guard(gpu_of(place.device));
    if (place.pinned) {
      cudaFreeHost(memory);
    } else {
      cudaFree(memory);
    }
  }

  bool enable_peer_access(DeviceId device, DeviceId peer) override {
    const int gpu = gpu_of(device);
    if (gpu == gpu_of(peer)) return true;
    const GpuGuard guard(gpu);
    int offered = 0;
    check(cudaDeviceCanAccessPeer(&offered, gpu, gpu_of(peer)), "looking for peers", gpu);
    if (offered == 0) return false;
    const cudaError_t status = cudaDeviceEnablePeerAccess(gpu_of(peer), 0);
    cudaGetLastError();
    return status == cudaSuccess || status == cudaErrorPeerAccessAlreadyEnabled;
  }

  bool is_single_device_address(const void* address) const override {
    const GpuGuard guard(devices_.front().gpu);
    cudaPointerAttributes attributes{};
    if (cudaPointerGetAttributes(&attributes, address) != cudaSuccess) {
      cudaGetLastError();
      return false;
    }
    return attributes.type == cudaMemoryTypeDevice;
  }

  void launch(QueueId id, const std::string& label, const Work& work) override {
    const bool is_timed = !stopwatches_.empty() && id.lane == Lane::compute;
    if (is_timed) stopwatches_[id.device.index].mark();
    enqueue(id, label, work);
    if (is_timed) stopwatches_[id.device.index].mark();
  }

  void copy(QueueId id, const std::string& label, const Copy& copy) override {
    enqueue(id, label, [&](const Space& space) { enqueue_copy(space, label, copy); });
  }

  void record(EventId event) override {
    cuda::Queue& queue = queues_[event.queue.index()];
    const GpuGuard guard(queue.gpu());
    check(cudaEventRecord(queue.event(event.slot), queue.stream()), "recording an event",
          queue.gpu());
  }

  void wait(QueueId id, EventId event) override {
    const cuda::Queue& queue = queues_[id.index()];
    const GpuGuard guard(queue.gpu());
    check(cudaStreamWaitEvent(queue.stream(), handle_of(event), 0), "waiting for another queue",
          queue.gpu());
  }

  void synchronize(EventId event) override {
    const int gpu = gpu_of(event.queue.device);
    const GpuGuard guard(gpu);
    check(cuda::wait_for(handle_of(event), wait_), "running its work", gpu);
  }

  void begin_timing() override {
    stopwatches_.clear();
    for (int device = 0; device < std::ssize(devices_); ++device) {
      stopwatches_.emplace_back(queues_[QueueId{{device}}.index()]);
    }
    for (cuda::Stopwatch& stopwatch : stopwatches_) stopwatch.mark();
  }

  std::vector<DeviceTiming> end_timing() override {
    std::vector<DeviceTiming> timings;
    for (const cuda::Stopwatch& stopwatch : std::exchange(stopwatches_, {})) {
      timings.push_back(stopwatch.read());
    }
    return timings;
  }

  bool has_graphs() const override { return true; }
  std::unique_ptr<Graph> capture(QueueId origin, const std::function<void()>& enqueue) override {
    return cuda::capture_graph(queues_[origin.index()], enqueue);
  }

 private:
  int gpu_of(DeviceId device) const { return devices_[device.index].gpu; }
  cudaEvent_t handle_of(EventId event) { return queues_[event.queue.index()].event(event.slot); }

  template <class Action>
  void enqueue(QueueId id, const std::string& label, const Action& action) {
    const cuda::Queue& queue = queues_[id.index()];
    const GpuGuard guard(queue.gpu());
    const cuda::NvtxRange range(label.c_str());
    action(queue.space());
    // Kokkos does not look at launch errors in release builds.
    if (const cudaError_t status = cudaGetLastError(); status != cudaSuccess) {
      check(status, "starting '" + label + "'", queue.gpu());
    }
  }

  // Destroyed from the bottom: instances and streams, then green contexts, then Kokkos.
  std::shared_ptr<Session> session_;
  std::vector<DeviceInfo> devices_;
  Wait wait_;
  std::vector<Cpus> near_cpus_;
  Slices slices_;
  std::deque<cuda::Queue> queues_;
  std::vector<cuda::Stopwatch> stopwatches_;
};

}  // namespace

std::unique_ptr<Backend> make_cuda_backend(std::shared_ptr<Session> session,
                                           std::vector<DeviceInfo> devices, Wait wait) {
  Slices slices = make_all_slices(devices);
  return std::make_unique<CudaBackend>(std::move(session), std::move(devices), std::move(slices),
                                       wait);
}

}  // namespace pk::detail
