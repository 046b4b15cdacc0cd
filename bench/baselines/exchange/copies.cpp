#include "baselines/exchange/copies.hpp"

#include <cstddef>

#include "baselines/common/cuda_support.hpp"
#include "baselines/common/generate.hpp"
#include "baselines/kernels/sums.hpp"

namespace pk::bench {
namespace {

class DeviceCopy : public OnStream<CopyRival> {
 public:
  explicit DeviceCopy(int count) : count_(count) {
    generate(source_.get(), count_, Ramp{}, stream());
    check_cuda(cudaMemsetAsync(destination_.get(), 0, bytes(), stream()), "clearing an array");
  }

  std::int64_t mismatches() const final {
    const auto values = download(destination_.get(), count_);
    std::int64_t wrong = 0;
    for (int i = 0; i < count_; ++i) wrong += values[i] != ramp(i);
    return wrong;
  }

 protected:
  std::size_t bytes() const { return count_ * sizeof(double); }

  void copy(double* to, const double* from) const {
    check_cuda(cudaMemcpyAsync(to, from, bytes(), cudaMemcpyDefault, stream()), "a copy");
  }

 private:
  virtual void transfer(double* to, const double* from) { copy(to, from); }
  void issue() final { transfer(destination_.get(), source_.get()); }

  int count_;
  DeviceBuffer<double> source_ = allocate_on_device<double>(count_);
  DeviceBuffer<double> destination_ = allocate_on_device<double>(count_);
};

class SerialStagedCopy final : public DeviceCopy {
 public:
  explicit SerialStagedCopy(int count) : DeviceCopy(count) {
    void* memory = nullptr;
    check_cuda(cudaMallocHost(&memory, bytes()), "cudaMallocHost");
    staging_.reset(static_cast<double*>(memory));
  }

 private:
  void transfer(double* to, const double* from) override {
    copy(staging_.get(), from);
    copy(to, staging_.get());
  }

  std::unique_ptr<double, Releaser<cudaFreeHost>> staging_;
};

}  // namespace

std::shared_ptr<CopyRival> make_device_copy(std::int64_t doubles) {
  return std::make_shared<DeviceCopy>(narrow_count(doubles));
}

std::shared_ptr<CopyRival> make_serial_staged_copy(std::int64_t doubles) {
  return std::make_shared<SerialStagedCopy>(narrow_count(doubles));
}

}  // namespace pk::bench
