#pragma once

#include <cstddef>
#include <functional>
#include <utility>

#include "baselines/common/cuda_support.hpp"

namespace pk::bench {

/// A CUB call with its temporary storage, which is sized and allocated once.
class CubCall {
 public:
  using Function = std::function<cudaError_t(void* scratch, std::size_t& bytes)>;

  CubCall(const char* name, Function function) : name_(name), function_(std::move(function)) {
    check_cuda(function_(nullptr, bytes_), name_);
    scratch_ = allocate_on_device<std::byte>(bytes_);
  }

  void issue() { check_cuda(function_(scratch_.get(), bytes_), name_); }

 private:
  const char* name_;
  Function function_;
  std::size_t bytes_ = 0;
  DeviceBuffer<std::byte> scratch_;
};

}  // namespace pk::bench
