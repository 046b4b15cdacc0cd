#include "baselines/kernels/sums.hpp"

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <functional>

#include "baselines/common/cub_call.hpp"
#include "baselines/common/cuda_support.hpp"
#include "baselines/common/generate.hpp"

namespace pk::bench {
namespace {

class CubSum final : public OnStream<SumRival> {
 public:
  explicit CubSum(int count) : count_(count) { generate(input_.get(), count_, Ramp{}, stream()); }

  double sum() const override { return download(sum_.get(), 1).front(); }

 private:
  cudaError_t call_cub(void* scratch, std::size_t& bytes) const {
    return cub::DeviceReduce::Sum(scratch, bytes, input_.get(), sum_.get(), count_, stream());
  }

  void issue() override { call_.issue(); }

  int count_;
  DeviceBuffer<double> input_ = allocate_on_device<double>(count_);
  DeviceBuffer<double> sum_ = allocate_on_device<double>(1);
  CubCall call_{"CUB's sum", std::bind_front(&CubSum::call_cub, this)};
};

class CubScan final : public OnStream<ScanRival> {
 public:
  explicit CubScan(int count) : count_(count) { generate(input_.get(), count_, Ramp{}, stream()); }

  double at(std::int64_t i) const override { return download(output_.get() + i, 1).front(); }

 private:
  cudaError_t call_cub(void* scratch, std::size_t& bytes) const {
    return cub::DeviceScan::InclusiveSum(scratch, bytes, input_.get(), output_.get(), count_,
                                         stream());
  }

  void issue() override { call_.issue(); }

  int count_;
  DeviceBuffer<double> input_ = allocate_on_device<double>(count_);
  DeviceBuffer<double> output_ = allocate_on_device<double>(count_);
  CubCall call_{"CUB's scan", std::bind_front(&CubScan::call_cub, this)};
};

}  // namespace

double exact_ramp_sum(std::int64_t count) {
  const auto sum_below = [](std::int64_t end) { return end * (end - 1) / 2; };
  const std::int64_t steps =
      count / ramp_period * sum_below(ramp_period) + sum_below(count % ramp_period);
  return static_cast<double>(steps) * ramp(1);
}

std::shared_ptr<SumRival> make_cub_sum(std::int64_t count) {
  return std::make_shared<CubSum>(narrow_count(count));
}

std::shared_ptr<ScanRival> make_cub_scan(std::int64_t count) {
  return std::make_shared<CubScan>(narrow_count(count));
}

}  // namespace pk::bench
