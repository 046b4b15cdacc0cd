#pragma once

#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <vector>

#include "harness/cuda_check.hpp"

namespace pk::bench {

/// Calls a CUDA release function from a destructor, where its status has nowhere to go.
template <auto release>
struct Releaser {
  template <class Resource>
  void operator()(Resource* resource) const {
    release(resource);
  }
};

template <class T>
using DeviceBuffer = std::unique_ptr<T, Releaser<cudaFree>>;

template <class T>
DeviceBuffer<T> allocate_on_device(std::size_t count) {
  void* memory = nullptr;
  // Never null, which CUB would take for a question about the size of its scratch space.
  check_cuda(cudaMalloc(&memory, std::max<std::size_t>(count, 1) * sizeof(T)), "cudaMalloc");
  return DeviceBuffer<T>(static_cast<T*>(memory));
}

/// Implements a rival's wait with a stream of its own, and makes the first GPU current.
template <class Interface>
class OnStream : public Interface {
 protected:
  OnStream() {
    cudaStream_t created = nullptr;
    check_cuda(cudaSetDevice(0), "cudaSetDevice");
    check_cuda(cudaStreamCreateWithFlags(&created, cudaStreamNonBlocking), "creating a stream");
    stream_.reset(created);
  }

  cudaStream_t stream() const { return stream_.get(); }

  template <class T>
  std::vector<T> download(const T* source, std::size_t count) const {
    std::vector<T> values(count);
    check_cuda(
        cudaMemcpyAsync(values.data(), source, count * sizeof(T), cudaMemcpyDeviceToHost, stream()),
        "downloading a result");
    synchronize();
    return values;
  }

 private:
  void synchronize() const { check_cuda(cudaStreamSynchronize(stream()), "waiting for a stream"); }
  void wait() final { synchronize(); }

  std::unique_ptr<CUstream_st, Releaser<cudaStreamDestroy>> stream_;
};

}  // namespace pk::bench
