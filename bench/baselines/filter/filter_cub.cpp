#include <thrust/execution_policy.h>
#include <thrust/gather.h>
#include <thrust/iterator/counting_iterator.h>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_transform.cuh>
#include <cuda/std/functional>
#include <cuda/std/tuple>
#include <functional>
#include <utility>

#include "baselines/common/cub_call.hpp"
#include "baselines/common/cuda_support.hpp"
#include "baselines/common/generate.hpp"
#include "baselines/filter/filter.hpp"
#include "baselines/filter/filter_stages.hpp"

namespace pk::bench {
namespace {

/// Reductions and the scan are CUB's, since Thrust's allocate and return their result to the host.
class CubFilter final : public OnStream<FilterRival> {
 public:
  CubFilter(std::vector<double> series, int particles, std::uint64_t seed)
      : series_(std::move(series)), particles_(particles), seed_(seed) {
    // The first move loads a parent, although it ignores the value.
    check_cuda(cudaMemsetAsync(parents_.get(), 0, particles_ * sizeof(double), stream()),
               "clearing the particles");
  }

  std::vector<FilterStep> steps() const override {
    return download(results_.get(), series_.size());
  }

 private:
  using Indices = thrust::counting_iterator<int>;

  void issue() override {
    const int step_count = static_cast<int>(series_.size());
    for (step_ = 0; step_ < step_count; ++step_) issue_step();
    generate(results_.get(), step_count, Summarise{peaks_.get(), moments_.get(), particles_},
             stream());
  }

  void issue_step() {
    transform(cuda::std::make_tuple(Indices(0), parents_.get()), states_.get(), Move{seed_, step_});
    transform(states_.get(), weights_.get(), Weigh{series_[step_]});
    max_call_.issue();
    transform(weights_.get(), weights_.get(), Exponentiate{peaks_.get() + step_});
    moments_call_.issue();
    scan_call_.issue();
    generate(ancestors_.get(), particles_,
             FindAncestor(cumulative_.get(), particles_, seed_, step_), stream());
    thrust::gather(thrust::cuda::par_nosync.on(stream()), ancestors_.get(),
                   ancestors_.get() + particles_, states_.get(), parents_.get());
  }

  template <class Inputs, class Stage>
  void transform(Inputs inputs, double* output, Stage stage) const {
    check_cuda(cub::DeviceTransform::Transform(inputs, output, particles_, stage, stream()),
               "CUB's transform");
  }

  cudaError_t find_peak(void* scratch, std::size_t& bytes) const {
    return cub::DeviceReduce::Max(scratch, bytes, weights_.get(), peaks_.get() + step_, particles_,
                                  stream());
  }

  cudaError_t sum_moments(void* scratch, std::size_t& bytes) const {
    return cub::DeviceReduce::TransformReduce(
        scratch, bytes, Indices(0), moments_.get() + step_, particles_, cuda::std::plus<>{},
        MomentsOf{states_.get(), weights_.get()}, Moments{}, stream());
  }

  cudaError_t scan_weights(void* scratch, std::size_t& bytes) const {
    return cub::DeviceScan::InclusiveSum(scratch, bytes, weights_.get(), cumulative_.get(),
                                         particles_, stream());
  }

  std::vector<double> series_;
  int particles_;
  std::uint64_t seed_;
  int step_ = 0;
  DeviceBuffer<double> parents_ = allocate_on_device<double>(particles_);
  DeviceBuffer<double> states_ = allocate_on_device<double>(particles_);
  DeviceBuffer<double> weights_ = allocate_on_device<double>(particles_);
  DeviceBuffer<double> cumulative_ = allocate_on_device<double>(particles_);
  DeviceBuffer<int> ancestors_ = allocate_on_device<int>(particles_);
  DeviceBuffer<double> peaks_ = allocate_on_device<double>(series_.size());
  DeviceBuffer<Moments> moments_ = allocate_on_device<Moments>(series_.size());
  DeviceBuffer<FilterStep> results_ = allocate_on_device<FilterStep>(series_.size());
  CubCall max_call_{"CUB's maximum", std::bind_front(&CubFilter::find_peak, this)};
  CubCall moments_call_{"CUB's moments", std::bind_front(&CubFilter::sum_moments, this)};
  CubCall scan_call_{"CUB's scan", std::bind_front(&CubFilter::scan_weights, this)};
};

}  // namespace

std::shared_ptr<FilterRival> make_cub_filter(const std::vector<double>& series,
                                             std::int64_t particles, std::uint64_t seed) {
  return std::make_shared<CubFilter>(series, narrow_count(particles), seed);
}

}  // namespace pk::bench
