#include "baselines/common/cuda_support.hpp"
#include "baselines/common/generate.hpp"
#include "baselines/porting/histogram.hpp"

namespace pk::bench {
namespace {

constexpr int block_threads = 1024;
constexpr int samples_at_once = 4;
constexpr int blocks_per_sm = 8;

struct HistogramInput {
  int which;
  __host__ __device__ double operator()(int i) const { return histogram_input(i, which); }
};

__global__ void add_in_shared_memory(const double* __restrict__ samples,
                                     const double* __restrict__ weights, unsigned count,
                                     double* bins) {
  __shared__ double own[histogram_bins];
  for (unsigned bin = threadIdx.x; bin < histogram_bins; bin += block_threads) own[bin] = 0;
  __syncthreads();
  constexpr unsigned span = block_threads * samples_at_once;
  for (unsigned first = blockIdx.x * span + threadIdx.x; first < count; first += gridDim.x * span) {
    double x[samples_at_once];
    double w[samples_at_once];
    for (int k = 0; k < samples_at_once; ++k) {
      const unsigned i = first + k * block_threads;
      x[k] = i < count ? samples[i] : 0;
      w[k] = i < count ? weights[i] : 0;
    }
    for (int k = 0; k < samples_at_once; ++k) {
      atomicAdd(&own[static_cast<int>(x[k] * histogram_bins)], w[k]);
    }
  }
  __syncthreads();
  for (unsigned bin = threadIdx.x; bin < histogram_bins; bin += block_threads) {
    atomicAdd(&bins[bin], own[bin]);
  }
}

class CudaHistogram final : public OnStream<HistogramRival> {
 public:
  explicit CudaHistogram(int count) : count_(count) {
    check_cuda(cudaDeviceGetAttribute(&sms_, cudaDevAttrMultiProcessorCount, 0), "counting SMs");
    generate(samples_.get(), count_, HistogramInput{0}, stream());
    generate(weights_.get(), count_, HistogramInput{1}, stream());
    check_cuda(cudaMemsetAsync(bins_.get(), 0, histogram_bins * sizeof(double), stream()),
               "clearing the bins");
  }

  std::vector<double> bins() const override { return download(bins_.get(), histogram_bins); }

 private:
  void issue() override {
    add_in_shared_memory<<<sms_ * blocks_per_sm, block_threads, 0, stream()>>>(
        samples_.get(), weights_.get(), count_, bins_.get());
    check_cuda(cudaGetLastError(), "launching the histogram");
  }

  int count_;
  int sms_ = 0;
  DeviceBuffer<double> samples_ = allocate_on_device<double>(count_);
  DeviceBuffer<double> weights_ = allocate_on_device<double>(count_);
  DeviceBuffer<double> bins_ = allocate_on_device<double>(histogram_bins);
};

}  // namespace

std::shared_ptr<HistogramRival> make_cuda_histogram(Index count) {
  return std::make_shared<CudaHistogram>(narrow_count(count));
}

}  // namespace pk::bench
