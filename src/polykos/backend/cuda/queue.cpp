#include <exception>
#include <stdexcept>
#include <string>
#include <utility>

#include <polykos/backend/cuda/nvtx_range.hpp>
#include <polykos/backend/cuda/queue.hpp>
#include <polykos/support/error.hpp>

namespace pk::detail::cuda {
namespace {

Stream make_stream(int gpu, CUgreenCtx slice, Lane lane) {
  constexpr std::string_view action = "creating a stream";
  const GpuGuard guard(gpu);
  int lowest = 0;
  int highest = 0;
  check(cudaDeviceGetStreamPriorityRange(&lowest, &highest), action, gpu);
  // Other devices wait for the small kernels on the copy lanes, so those go first.
  const int priority = lane == Lane::compute ? lowest : highest;
  cudaStream_t stream{};
  if (slice != nullptr) {
    check(cuGreenCtxStreamCreate(&stream, slice, CU_STREAM_NON_BLOCKING, priority), action, gpu);
  } else {
    check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, priority), action, gpu);
  }
  return Stream(stream, {gpu});
}

using GraphDefinition = Owned<cudaGraph_t, cudaGraphDestroy>;
using GraphInstance = Owned<cudaGraphExec_t, cudaGraphExecDestroy>;

class CudaGraph final : public Graph {
 public:
  CudaGraph(const Queue& origin, GraphInstance instance)
      : origin_(origin), instance_(std::move(instance)) {}

  void launch() override {
    const GpuGuard guard(origin_.gpu());
    const NvtxRange range("polykos replay");
    check(cudaGraphLaunch(instance_.get(), origin_.stream()), "launching a graph", origin_.gpu());
  }

 private:
  const Queue& origin_;
  GraphInstance instance_;
};

}  // namespace

Queue::Queue(Session& session, int gpu, CUgreenCtx slice, Lane lane, unsigned event_flags)
    : session_(session),
      gpu_(gpu),
      event_flags_(event_flags),
      stream_(make_stream(gpu, slice, lane)),
      events_(events_per_queue) {
  const GpuGuard guard(gpu_);
  space_ = session.make_space(stream());
}

Queue::~Queue() {
  const GpuGuard guard(gpu_);
  if (cudaStreamSynchronize(stream()) != cudaSuccess) session_.abandon(std::move(space_));
  space_.reset();
}

cudaEvent_t Queue::event(int slot) {
  if (!events_[slot]) {
    const GpuGuard guard(gpu_);
    cudaEvent_t event{};
    check(cudaEventCreateWithFlags(&event, event_flags_), "creating an event", gpu_);
    events_[slot] = Event(event, {gpu_});
  }
  return events_[slot].get();
}

std::shared_mutex& capture_mutex() {
  static std::shared_mutex mutex;
  return mutex;
}

std::unique_ptr<Graph> capture_graph(const Queue& origin, const std::function<void()>& enqueue) {
  constexpr std::string_view action = "capturing a graph";
  const int gpu = origin.gpu();
  const GpuGuard guard(gpu);
  const std::shared_lock capturing(capture_mutex());
  check(cudaStreamBeginCapture(origin.stream(), cudaStreamCaptureModeThreadLocal), action, gpu);
  std::exception_ptr failure;
  try {
    enqueue();
  } catch (const Error&) {
    failure = std::current_exception();
  } catch (const std::runtime_error& error) {
    // That is how Kokkos reports a call that CUDA refused.
    failure = std::make_exception_ptr(DeviceError("GPU " + std::to_string(gpu) + " failed while " +
                                                  std::string(action) + ": " + error.what()));
  } catch (...) {
    failure = std::current_exception();
  }
  cudaGraph_t captured{};
  const cudaError_t status = cudaStreamEndCapture(origin.stream(), &captured);
  const GraphDefinition definition(captured, {gpu});
  if (failure) {
    cudaGetLastError();
    std::rethrow_exception(failure);
  }
  check(status, action, gpu);
  cudaGraphExec_t instance{};
  check(cudaGraphInstantiate(&instance, captured, cudaGraphInstantiateFlagUseNodePriority), action,
        gpu);
  return std::make_unique<CudaGraph>(origin, GraphInstance(instance, {gpu}));
}

}  // namespace pk::detail::cuda
