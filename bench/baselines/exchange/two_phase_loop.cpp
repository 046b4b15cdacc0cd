#include "baselines/exchange/two_phase_loop.hpp"

#include <chrono>
#include <cstdint>
#include <stdexcept>
#include <utility>

#include "baselines/exchange/two_phase.hpp"

namespace pk::bench {
namespace {

constexpr int block_size = 256;

int blocks_for(int size) { return (size - 1) / block_size + 1; }

__global__ void set_initial_weights(double* weights, int first, int size) {
  const int k = blockIdx.x * block_size + threadIdx.x;
  if (k < size) weights[k] = initial_weight(first + k);
}

__global__ void update_states(const double* __restrict__ weights, double* __restrict__ states,
                              int first, int size, int rounds) {
  const int k = blockIdx.x * block_size + threadIdx.x;
  if (k < size) states[first + k] = phase_one(weights[k], first + k, rounds);
}

__global__ void update_weights(const double* __restrict__ states, double* __restrict__ weights,
                               int first, int size, int count) {
  const int k = blockIdx.x * block_size + threadIdx.x;
  if (k < size) weights[k] = phase_two(StatesAt{states}, first + k, count);
}

}  // namespace

cudaStream_t TwoPhaseLoop::Part::select() const {
  check_cuda(cudaSetDevice(device.gpu), "cudaSetDevice");
  return device.stream.get();
}

void TwoPhaseLoop::Part::copy(double* to, const double* from, int values) const {
  check_cuda(cudaMemcpyAsync(to, from, values * sizeof(double), cudaMemcpyDefault, select()),
             "a copy");
}

TwoPhaseLoop::Event TwoPhaseLoop::make_event() {
  cudaEvent_t event = nullptr;
  check_cuda(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "creating an event");
  return Event(event);
}

TwoPhaseLoop::TwoPhaseLoop(int count, std::vector<Device> devices) : count_(count) {
  const std::int64_t parts = std::ssize(devices);
  if (count < parts) throw std::invalid_argument("every device needs at least one element");
  for (std::int64_t part = 0; part < parts; ++part) {
    const int first = static_cast<int>(count * part / parts);
    const int size = static_cast<int>(count * (part + 1) / parts) - first;
    check_cuda(cudaSetDevice(devices[part].gpu), "cudaSetDevice");
    parts_.push_back({std::move(devices[part]), first, size, allocate_on_device<double>(size),
                      allocate_on_device<double>(count), make_event(), make_event()});
  }
  void* memory = nullptr;
  check_cuda(cudaHostAlloc(&memory, count * sizeof(double), cudaHostAllocPortable),
             "cudaHostAlloc");
  staging_.reset(static_cast<double*>(memory));
  reset();
}

double TwoPhaseLoop::iterate(int rounds) {
  for (const Part& part : parts_) {
    const cudaStream_t stream = part.select();
    update_states<<<blocks_for(part.size), block_size, 0, stream>>>(
        part.weights.get(), part.states.get(), part.first, part.size, rounds);
    check_cuda(cudaGetLastError(), "launching phase one");
  }
  if (uses_peer_copies_) fetch_states();
  const double copy_seconds = parts_.size() > 1 && !uses_peer_copies_ ? swap_states() : 0;
  for (const Part& part : parts_) {
    const cudaStream_t stream = part.select();
    update_weights<<<blocks_for(part.size), block_size, 0, stream>>>(
        part.states.get(), part.weights.get(), part.first, part.size, count_);
    check_cuda(cudaGetLastError(), "launching phase two");
  }
  return copy_seconds;
}

double TwoPhaseLoop::swap_states() {
  for (const Part& part : parts_) {
    check_cuda(cudaEventRecord(part.computed.get(), part.select()), "recording an event");
    part.copy(staging_.get() + part.first, part.states.get() + part.first, part.size);
  }
  // The downloads are already queued, so starting the clock holds no device up.
  for (const Part& part : parts_) {
    check_cuda(cudaEventSynchronize(part.computed.get()), "waiting for phase one");
  }
  const auto start = std::chrono::steady_clock::now();
  wait();
  for (const Part& part : parts_) {
    for (const Part& other : parts_) {
      if (&other == &part) continue;
      part.copy(part.states.get() + other.first, staging_.get() + other.first, other.size);
    }
  }
  wait();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void TwoPhaseLoop::use_peer_copies() {
  uses_peer_copies_ = true;
  for (const Part& part : parts_) {
    part.select();
    for (const Part& other : parts_) {
      // Where this fails, the pair has access already or the driver stages its copies.
      if (other.device.gpu != part.device.gpu) cudaDeviceEnablePeerAccess(other.device.gpu, 0);
    }
  }
  cudaGetLastError();
}

void TwoPhaseLoop::fetch_states() {
  meet(&Part::computed);
  for (const Part& part : parts_) {
    for (const Part& other : parts_) {
      if (&other == &part) continue;
      part.copy(part.states.get() + other.first, other.states.get() + other.first, other.size);
    }
  }
  meet(&Part::fetched);
}

void TwoPhaseLoop::meet(Event Part::*event) const {
  for (const Part& part : parts_) {
    check_cuda(cudaEventRecord((part.*event).get(), part.select()), "recording an event");
  }
  for (const Part& part : parts_) {
    for (const Part& other : parts_) {
      check_cuda(cudaStreamWaitEvent(part.select(), (other.*event).get()), "waiting for an event");
    }
  }
}

void TwoPhaseLoop::wait() const {
  for (const Part& part : parts_) {
    check_cuda(cudaStreamSynchronize(part.select()), "waiting for a stream");
  }
}

void TwoPhaseLoop::reset() {
  for (const Part& part : parts_) {
    const cudaStream_t stream = part.select();
    set_initial_weights<<<blocks_for(part.size), block_size, 0, stream>>>(part.weights.get(),
                                                                          part.first, part.size);
    check_cuda(cudaGetLastError(), "setting the initial weights");
  }
  wait();
}

std::vector<double> TwoPhaseLoop::weights() const {
  std::vector<double> all(count_);
  for (const Part& part : parts_) part.copy(all.data() + part.first, part.weights.get(), part.size);
  wait();
  return all;
}

}  // namespace pk::bench
