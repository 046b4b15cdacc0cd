// A program that has never heard of Polykos, for the tests of injection.
#include <cuda.h>
#include <cuda_runtime.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

__global__ void spin(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}
__global__ void follow() {}
__global__ void in_graph() {}

namespace {

std::array<cudaStream_t, 2> make_green_streams() {
  CUdevResource whole{};
  cuDeviceGetDevResource(0, &whole, CU_DEV_RESOURCE_TYPE_SM);
  std::array<CUdevResource, 2> parts{};
  unsigned count = 2;
  cuDevSmResourceSplitByCount(parts.data(), &count, &whole, nullptr, 0, 16);
  std::array<cudaStream_t, 2> streams{};
  for (const int part : {0, 1}) {
    CUdevResourceDesc description{};
    cuDevResourceGenerateDesc(&description, &parts[part], 1);
    CUgreenCtx context{};
    cuGreenCtxCreate(&context, description, 0, CU_GREEN_CTX_DEFAULT_STREAM);
    cuGreenCtxStreamCreate(&streams[part], context, CU_STREAM_NON_BLOCKING, 0);
  }
  return streams;
}

void replay_three_times(cudaStream_t stream) {
  cudaGraph_t graph{};
  cudaGraphExec_t replay{};
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  in_graph<<<1, 1, 0, stream>>>();
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&replay, graph, 0);
  for (int turn = 0; turn < 3; ++turn) cudaGraphLaunch(replay, stream);
}

}  // namespace

int main() {
  std::vector<char> pageable(4000);
  void* pinned = nullptr;
  void* device = nullptr;
  cudaMalloc(&device, 5000);
  cudaMallocHost(&pinned, 3000);
  cudaMemset(device, 0, 5000);
  cudaMemcpy(device, pageable.data(), 4000, cudaMemcpyHostToDevice);
  std::thread([&] { cudaMemcpy(pinned, device, 3000, cudaMemcpyDeviceToHost); }).join();
  spin<<<3, 64>>>(1);
  follow<<<1, 1>>>();
  cudaDeviceSynchronize();

  const auto [first, second] = make_green_streams();
  cudaEvent_t event{};
  cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
  spin<<<5, 32, 0, first>>>(100'000'000);
  cudaEventRecord(event, first);
  cudaStreamWaitEvent(second, event);
  follow<<<2, 1, 0, second>>>();
  replay_three_times(second);
  cudaStreamSynchronize(second);

  if (fork() == 0) std::exit(0);
  wait(nullptr);
  std::printf("%zu\n", reinterpret_cast<std::size_t>(pageable.data()));
  return cudaGetLastError() == cudaSuccess ? 0 : 1;
}
