#include "baselines/kernels/add.hpp"

#include <algorithm>
#include <numeric>

#include "baselines/common/cuda_support.hpp"
#include "baselines/common/generate.hpp"

namespace pk::bench {
namespace {

constexpr int block_size = 256;
constexpr int lanes = sizeof(uint4) / sizeof(std::uint32_t);

__global__ void __launch_bounds__(block_size)
    add_vectors(const uint4* __restrict__ a, const uint4* __restrict__ b, uint4* __restrict__ c,
                unsigned vectors) {
  const unsigned i = blockIdx.x * block_size + threadIdx.x;
  if (i >= vectors) return;
  const uint4 left = a[i];
  const uint4 right = b[i];
  c[i] = make_uint4(left.x + right.x, left.y + right.y, left.z + right.z, left.w + right.w);
}

struct InputA {
  __host__ __device__ std::uint32_t operator()(int i) const { return add_input_a(i); }
};

struct InputB {
  __host__ __device__ std::uint32_t operator()(int i) const { return add_input_b(i); }
};

std::uint32_t* elements(const DeviceBuffer<uint4>& vectors) {
  return reinterpret_cast<std::uint32_t*>(vectors.get());
}

/// The arrays are padded to whole vectors, so the kernel needs no loop for a remainder.
class CudaAdd final : public OnStream<AddRival> {
 public:
  explicit CudaAdd(int count) : count_(count), vectors_((count - 1) / lanes + 1) {
    const int padded = narrow_count(std::int64_t{vectors_} * lanes);
    generate(elements(a_), padded, InputA{}, stream());
    generate(elements(b_), padded, InputB{}, stream());
    check_cuda(cudaMemsetAsync(c_.get(), 0, vectors_ * sizeof(uint4), stream()), "clearing c");
  }

  std::uint64_t checksum() const override {
    constexpr std::int64_t chunk = 1 << 22;
    std::uint64_t sum = 0;
    for (std::int64_t first = 0; first < count_; first += chunk) {
      const auto values = download(elements(c_) + first, std::min(chunk, count_ - first));
      sum = std::accumulate(values.begin(), values.end(), sum);
    }
    return sum;
  }

 private:
  void issue() override {
    const int blocks = (vectors_ - 1) / block_size + 1;
    add_vectors<<<blocks, block_size, 0, stream()>>>(a_.get(), b_.get(), c_.get(), vectors_);
    check_cuda(cudaGetLastError(), "launching add_vectors");
  }

  int count_;
  int vectors_;
  DeviceBuffer<uint4> a_ = allocate_on_device<uint4>(vectors_);
  DeviceBuffer<uint4> b_ = allocate_on_device<uint4>(vectors_);
  DeviceBuffer<uint4> c_ = allocate_on_device<uint4>(vectors_);
};

}  // namespace

std::uint64_t exact_add_checksum(std::int64_t count) {
  std::uint64_t sum = 0;
  for (std::int64_t i = 0; i < count; ++i) sum += std::uint32_t{add_input_a(i) + add_input_b(i)};
  return sum;
}

std::shared_ptr<AddRival> make_cuda_add(std::int64_t count) {
  return std::make_shared<CudaAdd>(narrow_count(count));
}

}  // namespace pk::bench
