// Vector addition over several GPUs, as it is often written. Its faults are deliberate:
// - Each GPU launches n/256 blocks, so the remainder is never added. Nor is that of n/GPUs.
// - clock() counts the host's processor time, and cannot show that one GPU started late.
// - Copies block and use pageable memory, so the GPUs load one after another.
// - The last GPU starts a second late. A driver setting once caused that; here a sleep stands in
//   for it, and --fixed leaves the sleep out.

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <ctime>
#include <thread>
#include <vector>

#include "baselines/common/cuda_support.hpp"
#include "baselines/kernels/add.hpp"
#include "naive/program.hpp"

namespace pk::bench {
namespace {

constexpr int block_size = 256;
constexpr std::chrono::seconds planted_delay{1};

__global__ void add(const std::uint32_t* a, const std::uint32_t* b, std::uint32_t* c) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  c[i] = a[i] + b[i];
}

void copy(std::uint32_t* to, const std::uint32_t* from, int count) {
  check_cuda(cudaMemcpy(to, from, count * sizeof(std::uint32_t), cudaMemcpyDefault), "a copy");
}

void add_on_gpus(const Request& request) {
  const int n = request.size;
  const int share = n / request.devices;
  std::vector<std::uint32_t> a(n), b(n), c(n);
  for (int i = 0; i < n; ++i) {
    a[i] = add_input_a(i);
    b[i] = add_input_b(i);
  }

  std::vector<DeviceBuffer<std::uint32_t>> gpu_a, gpu_b, gpu_c;
  std::vector<Stream> streams;
  for (int device = 0; device < request.devices; ++device) {
    request.select(device);
    gpu_a.push_back(allocate_on_device<std::uint32_t>(share));
    gpu_b.push_back(allocate_on_device<std::uint32_t>(share));
    gpu_c.push_back(allocate_on_device<std::uint32_t>(share));
    streams.push_back(make_stream());
  }

  const WorkTimer timer;
  for (int device = 0; device < request.devices; ++device) {
    request.select(device);
    copy(gpu_a[device].get(), &a[device * share], share);
    copy(gpu_b[device].get(), &b[device * share], share);
  }

  const int blocks = share / block_size;
  const std::clock_t start = std::clock();
  for (int device = 0; device < request.devices && blocks > 0; ++device) {
    request.select(device);
    if (!request.is_fixed && device > 0 && device == request.devices - 1) {
      std::this_thread::sleep_for(planted_delay);
    }
    add<<<blocks, block_size, 0, streams[device].get()>>>(gpu_a[device].get(), gpu_b[device].get(),
                                                          gpu_c[device].get());
    check_cuda(cudaGetLastError(), "launching add");
  }
  for (int device = 0; device < request.devices; ++device) {
    request.select(device);
    check_cuda(cudaDeviceSynchronize(), "waiting for a GPU");
  }
  const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;

  for (int device = 0; device < request.devices; ++device) {
    request.select(device);
    copy(&c[device * share], gpu_c[device].get(), share);
  }
  timer.print();
  int wrong = 0;
  for (int i = 0; i < n; ++i) wrong += c[i] != a[i] + b[i];
  std::printf("kernels: %.3f ms by clock()\nwrong elements: %d\n", 1e3 * seconds, wrong);
}

}  // namespace
}  // namespace pk::bench

int main(int argc, char** argv) {
  return pk::bench::run_program(argc, argv, 100'000'000, 2, pk::bench::add_on_gpus);
}
