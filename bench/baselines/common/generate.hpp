#pragma once

#include <thrust/iterator/counting_iterator.h>
#include <cub/device/device_transform.cuh>

#include "harness/cuda_check.hpp"

namespace pk::bench {

/// Queues `values[i] = formula(i)`.
template <class T, class Formula>
void generate(T* values, int count, Formula formula, cudaStream_t stream) {
  check_cuda(cub::DeviceTransform::Transform(thrust::counting_iterator<int>(0), values, count,
                                             formula, stream),
             "generating values");
}

}  // namespace pk::bench
