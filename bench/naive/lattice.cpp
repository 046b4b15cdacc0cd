// The largest value of an integrand on a lattice, as it is often found. Its faults are deliberate:
// - Every value is copied to pageable host memory, one GPU after another, and searched there.
// - Each GPU takes n/GPUs points, and the remainder is dropped.
// - i * z overflows 32 bits, which moves the points unless n is a power of two.
// - Only the last GPU is waited for, so the kernels' time leaves the others out.
// With --fixed, each GPU finds its own largest value, and only that is copied.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cub/block/block_reduce.cuh>
#include <vector>

#include "baselines/common/cuda_support.hpp"
#include "baselines/lattice/lattice.hpp"
#include "naive/program.hpp"

namespace pk::bench {
namespace {

using Clock = std::chrono::steady_clock;
using Milliseconds = std::chrono::duration<double, std::milli>;

constexpr int block_size = 256;

__global__ void evaluate(double* values, unsigned first, unsigned share, unsigned n) {
  const unsigned k = blockIdx.x * blockDim.x + threadIdx.x;
  if (k >= share) return;
  const unsigned i = first + k;
  const double points = n;
  values[k] = cheap_integrand(i / points, i * korobov_multiplier % n / points);
}

struct Larger {
  __device__ double operator()(double a, double b) const { return fmax(a, b); }
};

/// The values are not negative, so their bits are in the same order as they are.
__global__ void find_largest(const double* values, unsigned share, unsigned long long* bits) {
  using Reduce = cub::BlockReduce<double, block_size>;
  __shared__ Reduce::TempStorage scratch;
  double largest = 0;
  for (unsigned k = blockIdx.x * block_size + threadIdx.x; k < share; k += gridDim.x * block_size) {
    largest = fmax(largest, values[k]);
  }
  largest = Reduce(scratch).Reduce(largest, Larger{});
  if (threadIdx.x == 0) atomicMax(bits, __double_as_longlong(largest));
}

/// Leaves the result in `values[share]`, which it then fetches.
double reduce_on_device(double* values, int share) {
  constexpr int blocks = 1024;
  double* const result = values + share;
  check_cuda(cudaMemset(result, 0, sizeof(double)), "clearing the maximum");
  find_largest<<<blocks, block_size>>>(values, share,
                                       reinterpret_cast<unsigned long long*>(result));
  check_cuda(cudaGetLastError(), "launching the reduction");
  double largest = 0;
  check_cuda(cudaMemcpy(&largest, result, sizeof(double), cudaMemcpyDeviceToHost), "a download");
  return largest;
}

double search_on_host(const double* values, int share, double* on_host) {
  check_cuda(cudaMemcpy(on_host, values, share * sizeof(double), cudaMemcpyDeviceToHost),
             "copying the values back");
  return *std::max_element(on_host, on_host + share);
}

void search_on_gpus(const Request& request) {
  const int n = request.size;
  const int share = n / request.devices;
  std::vector<double> on_host(share * request.devices);
  std::vector<DeviceBuffer<double>> values;
  for (int device = 0; device < request.devices; ++device) {
    request.select(device);
    values.push_back(allocate_on_device<double>(share + std::size_t{1}));
  }

  const WorkTimer timer;
  const auto start = Clock::now();
  for (int device = 0; device < request.devices; ++device) {
    request.select(device);
    evaluate<<<(share - 1) / block_size + 1, block_size>>>(values[device].get(), device * share,
                                                           share, n);
    check_cuda(cudaGetLastError(), "launching evaluate");
  }
  check_cuda(cudaDeviceSynchronize(), "waiting for the last GPU");
  const auto evaluated = Clock::now();

  double largest = 0;
  for (int device = 0; device < request.devices; ++device) {
    request.select(device);
    double* const own = values[device].get();
    largest =
        std::max(largest, request.is_fixed ? reduce_on_device(own, share)
                                           : search_on_host(own, share, &on_host[device * share]));
  }
  timer.print();
  const auto finished = Clock::now();

  std::printf("maximum: %.17g\ndropped points: %d\n", largest, n % request.devices);
  std::printf("kernels: %.3f ms\ncopies and search: %.3f ms\n",
              Milliseconds(evaluated - start).count(), Milliseconds(finished - evaluated).count());
}

}  // namespace
}  // namespace pk::bench

int main(int argc, char** argv) {
  return pk::bench::run_program(argc, argv, 1 << 24, 4, pk::bench::search_on_gpus);
}
