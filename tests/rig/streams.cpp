// Streams, events and waits.

#include <shared_mutex>

#include "rig.hpp"

using namespace pk::rig;

namespace {

/// Keeps streams alive while another thread waits for their whole GPU.
struct StreamLifetimes : std::shared_mutex {};

template <class Handle, class... Options>
cudaError_t create(cudaError_t (*real)(Handle*, Options...), Handle* handle, Options... options) {
  const int gpu = open_current_gpu();
  const cudaError_t status = real(handle, options...);
  if (status == cudaSuccess) tags<Handle>().add(*handle, gpu);
  return status;
}

}  // namespace

cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return create(POLYKOS_REAL(cudaStreamCreate), stream);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return create(POLYKOS_REAL(cudaStreamCreateWithFlags), stream, flags);
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  return create(POLYKOS_REAL(cudaStreamCreateWithPriority), stream, flags, priority);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  open_current_gpu();
  const std::lock_guard lock(the<StreamLifetimes>());
  tags<cudaStream_t>().remove(stream);
  return POLYKOS_REAL(cudaStreamDestroy)(stream);
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  open_current_gpu();
  return checked(POLYKOS_REAL(cudaStreamSynchronize)(stream));
}

// The real call would wait for the other three too, and so hide a missing wait.
cudaError_t cudaDeviceSynchronize() {
  const std::shared_lock lock(the<StreamLifetimes>());
  for (const cudaStream_t stream : tags<cudaStream_t>().on(open_current_gpu())) {
    if (const cudaError_t status = cudaStreamSynchronize(stream)) return status;
  }
  return cudaStreamSynchronize(nullptr);
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  return create(POLYKOS_REAL(cudaEventCreate), event);
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return create(POLYKOS_REAL(cudaEventCreateWithFlags), event, flags);
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  open_current_gpu();
  tags<cudaEvent_t>().remove(event);
  return POLYKOS_REAL(cudaEventDestroy)(event);
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  open_current_gpu();
  const int own = tags<cudaEvent_t>().gpu_of(event);
  const int other = tags<cudaStream_t>().gpu_of(stream);
  if (own != other) {
    refuse("an event of " + name_of(own) + " is recorded on a stream of " + name_of(other));
  }
  return POLYKOS_REAL(cudaEventRecord)(event, stream);
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  open_current_gpu();
  const int first = tags<cudaEvent_t>().gpu_of(start);
  const int second = tags<cudaEvent_t>().gpu_of(end);
  if (first != second) {
    refuse("time is taken between events of " + name_of(first) + " and " + name_of(second));
  }
  return POLYKOS_REAL(cudaEventElapsedTime)(milliseconds, start, end);
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  open_current_gpu();
  return checked(POLYKOS_REAL(cudaEventQuery)(event));
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  open_current_gpu();
  return checked(POLYKOS_REAL(cudaEventSynchronize)(event));
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  open_current_gpu();
  return checked(POLYKOS_REAL(cudaStreamWaitEvent)(stream, event, flags));
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graph, cudaStream_t stream) {
  open_current_gpu();
  return checked(POLYKOS_REAL(cudaGraphLaunch)(graph, stream));
}
