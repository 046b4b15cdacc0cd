// Code that works on one GPU. `rig_mistakes NAME wrong` makes a mistake that fails on several, and
// `rig_mistakes NAME right` does the same without it.

#include <cuda.h>

#include <Kokkos_Core.hpp>
#include <functional>
#include <map>
#include <string>
#include <thread>

namespace {

cudaStream_t stream_on(int gpu) {
  cudaSetDevice(gpu);
  cudaStream_t stream{};
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  return stream;
}

cudaEvent_t event_on(int gpu) {
  cudaSetDevice(gpu);
  cudaEvent_t event{};
  cudaEventCreate(&event);
  return event;
}

int* memory_on(int gpu) {
  cudaSetDevice(gpu);
  int* memory = nullptr;
  cudaMalloc(&memory, sizeof(int));
  return memory;
}

__global__ void store(int* to, int value) {
  if (value != 0) *to = value;
}

void launch_on_other_stream(bool is_wrong) {
  const cudaStream_t stream = stream_on(1);
  cudaSetDevice(is_wrong ? 0 : 1);
  store<<<1, 1, 0, stream>>>(nullptr, 0);
}

void launch_other_function(bool is_wrong) {
  cudaSetDevice(is_wrong ? 0 : 1);
  cudaFunction_t function{};
  cudaGetFuncBySymbol(&function, reinterpret_cast<const void*>(&store));
  int* to = nullptr;
  int value = 0;
  void* arguments[] = {static_cast<void*>(&to), &value};
  const CUlaunchConfig shape{1, 1, 1, 1, 1, 1, 0, stream_on(1), nullptr, 0};
  cuLaunchKernelEx(&shape, function, arguments, nullptr);
}

void record_other_event(bool is_wrong) {
  cudaEventRecord(event_on(is_wrong ? 0 : 1), stream_on(1));
}

void time_across(bool is_wrong) {
  const cudaEvent_t events[] = {event_on(0), event_on(is_wrong ? 1 : 0)};
  cudaEventRecord(events[0], stream_on(0));
  cudaEventRecord(events[1], stream_on(is_wrong ? 1 : 0));
  for (const cudaEvent_t event : events) cudaEventSynchronize(event);
  float milliseconds = 0;
  cudaEventElapsedTime(&milliseconds, events[0], events[1]);
}

void enable_wrong_direction(bool is_wrong) {
  int* memory = memory_on(0);
  cudaSetDevice(is_wrong ? 0 : 1);
  cudaDeviceEnablePeerAccess(is_wrong ? 1 : 0, 0);
  const cudaStream_t stream = stream_on(1);
  store<<<1, 1, 0, stream>>>(memory, 7);
  cudaStreamSynchronize(stream);
}

void use_address_in_graph(bool is_wrong) {
  int* memory = memory_on(0);
  const cudaStream_t stream = stream_on(1);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal);
  store<<<1, 1, 0, stream>>>(memory, is_wrong ? 7 : 0);
  cudaGraph_t graph{};
  cudaStreamEndCapture(stream, &graph);
  cudaGraphExec_t instance{};
  cudaGraphInstantiate(&instance, graph);
  cudaGraphLaunch(instance, stream);
  cudaStreamSynchronize(stream);
}

void fill_other_memory(bool is_wrong) {
  cudaMemsetAsync(memory_on(is_wrong ? 0 : 1), 0, sizeof(int), stream_on(1));
}

void allow_shared_memory_once(bool is_wrong) {
  constexpr int bytes = 60 << 10;
  cudaSetDevice(is_wrong ? 0 : 1);
  cudaFuncSetAttribute(store, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
  const cudaStream_t stream = stream_on(1);
  store<<<1, 1, bytes, stream>>>(nullptr, 0);
}

void forget_device_in_thread(bool is_wrong) {
  std::jthread([=] {
    if (!is_wrong) cudaSetDevice(1);
    cudaFree(nullptr);
  });
}

struct Count {
  Kokkos::View<int*> cells;
  KOKKOS_FUNCTION void operator()(int at) const { cells(at) = at; }
};

void allocate_without_instance(bool is_wrong) {
  const Kokkos::ScopeGuard kokkos;
  const Kokkos::Cuda second(stream_on(1));
  const Kokkos::View<int*> cells(Kokkos::view_alloc("cells", is_wrong ? Kokkos::Cuda() : second),
                                 8);
  Kokkos::parallel_for(Kokkos::RangePolicy(second, 0, 8), Count{cells});
  second.fence();
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, std::function<void(bool)>> mistakes{
      {"stream", launch_on_other_stream},    {"function", launch_other_function},
      {"event", record_other_event},         {"time", time_across},
      {"direction", enable_wrong_direction}, {"graph", use_address_in_graph},
      {"fill", fill_other_memory},           {"shared", allow_shared_memory_once},
      {"thread", forget_device_in_thread},   {"view", allocate_without_instance}};
  if (argc != 3) return 2;
  mistakes.at(argv[1])(std::string(argv[2]) == "wrong");
  return cudaGetLastError() == cudaSuccess ? 0 : 1;
}
