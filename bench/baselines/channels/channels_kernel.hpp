#pragma once

#include <cuda_runtime.h>

#include <cub/block/block_reduce.cuh>

#include "baselines/channels/channels.hpp"

namespace pk::bench::fir {

/// In one piece, so that one copy fetches it.
struct Filtered {
  float samples[block_size];
  double power;
};

inline constexpr int history_size = tap_count - 1;
inline constexpr int filter_threads = 1024;

/// One block of threads filters one block of samples. Launches are what limits these programs, so
/// the filter, the power and the history share one. A larger grid takes consecutive channels.
static __global__ void __launch_bounds__(filter_threads)
    filter_block(const float* input, const float* taps, float* history, Filtered* output) {
  using Reduce = cub::BlockReduce<double, filter_threads>;
  constexpr int each = block_size / filter_threads;
  __shared__ Reduce::TempStorage scratch;
  __shared__ float weights[tap_count];
  __shared__ __align__(16) float window[history_size + block_size];
  input += blockIdx.x * block_size;
  history += blockIdx.x * history_size;
  output += blockIdx.x;
  const int lane = threadIdx.x;
  if (lane < tap_count) weights[lane] = taps[lane];
  if (lane < history_size) window[lane] = history[lane];
  for (int i = lane; i < block_size; i += filter_threads) window[history_size + i] = input[i];
  __syncthreads();

  float sums[each] = {};
#pragma unroll
  for (int k = 0; k < tap_count; ++k) {
#pragma unroll
    for (int j = 0; j < each; ++j) {
      sums[j] = fmaf(weights[k], window[history_size + lane * each + j - k], sums[j]);
    }
  }
  double squares = 0;
  for (int j = 0; j < each; ++j) {
    output->samples[lane * each + j] = sums[j];
    squares += static_cast<double>(sums[j]) * sums[j];
  }
  if (lane < history_size) history[lane] = window[block_size + lane];
  squares = Reduce(scratch).Sum(squares);
  if (lane == 0) output->power = squares / block_size;
}

}  // namespace pk::bench::fir
