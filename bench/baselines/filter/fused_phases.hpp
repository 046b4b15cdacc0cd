#pragma once

// A filter step in hand-written CUDA: two phases, between which the whole grid must meet. Each
// block owns one span of the particles, and joins all spans' sums for itself.

#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cuda/functional>

#include "baselines/filter/filter_stages.hpp"

namespace pk::bench {

/// Sums of weights relative to the largest, whose logarithm is `peak`.
struct SpanSums {
  double peak;
  Moments moments;
};

__device__ inline Moments scaled(const Moments& sums, double factor) {
  return {sums.weight * factor, sums.weight_squared * factor * factor, sums.first * factor,
          sums.second * factor};
}

/// A thread takes `Pairs` pairs of particles at a time, and `Spans` of the spans' sums.
template <int Pairs, int Spans>
struct FusedPhases {
  static constexpr int threads = 256;
  static constexpr int items = 2 * Pairs;
  static constexpr int chunk = items * threads;
  static constexpr int most_blocks = Spans * threads;
  using Scan = cub::BlockScan<double, threads, cub::BLOCK_SCAN_WARP_SCANS>;

  const double* series;
  int particles;  ///< A multiple of `chunk`.
  std::uint64_t seed;
  double first_deviation;
  double* parents;
  double* states;
  double* log_weights;
  SpanSums* spans;
  FilterStep* results;

  __device__ int span_begin(unsigned block) const {
    return static_cast<int>(block * static_cast<unsigned>(particles / chunk) / gridDim.x) * chunk;
  }

  __device__ static double block_max(double value) {
    using Reduce = cub::BlockReduce<double, threads>;
    __shared__ typename Reduce::TempStorage storage;
    __shared__ double result;
    value = Reduce(storage).Reduce(value, cuda::maximum<>{});
    if (threadIdx.x == 0) result = value;
    __syncthreads();
    return result;
  }

  /// Only thread 0 gets it.
  __device__ static Moments block_sum(const Moments& value) {
    using Reduce = cub::BlockReduce<Moments, threads>;
    __shared__ typename Reduce::TempStorage storage;
    return Reduce(storage).Sum(value);
  }

  __device__ void move_and_weigh(int step) const {
    const Weigh weigh{series[step]};
    const double rho = step == 0 ? 0 : sv::rho;
    const double deviation = step == 0 ? first_deviation : sv::sigma;
    SpanSums own{-1e300, {}};
    const int end = span_begin(blockIdx.x + 1) / 2;
    for (int first = span_begin(blockIdx.x) / 2 + threadIdx.x; first < end; first += chunk / 2) {
      double2 x[Pairs];
      double2 log_weight[Pairs];
#pragma unroll
      for (int k = 0; k < Pairs; ++k)
        x[k] = reinterpret_cast<double2*>(parents)[first + k * threads];
      double peak = own.peak;
#pragma unroll
      for (int k = 0; k < Pairs; ++k) {
        // Box and Muller's method gives two normals for the price of one.
        const int pair = first + k * threads;
        const UniformPair uniforms = draw_uniforms(seed, step, pair);
        const double radius = deviation * sqrt(-2 * log(uniforms.first));
        double sine, cosine;
        sincospi(2 * uniforms.second, &sine, &cosine);
        x[k] = {sv::mu + rho * (x[k].x - sv::mu) + radius * cosine,
                sv::mu + rho * (x[k].y - sv::mu) + radius * sine};
        log_weight[k] = {weigh(x[k].x), weigh(x[k].y)};
        reinterpret_cast<double2*>(states)[pair] = x[k];
        reinterpret_cast<double2*>(log_weights)[pair] = log_weight[k];
        peak = fmax(peak, fmax(log_weight[k].x, log_weight[k].y));
      }
      if (peak > own.peak) own = {peak, scaled(own.moments, exp(own.peak - peak))};
      const auto add = [&](double state, double w) {
        own.moments += {w, w * w, w * state, w * state * state};
      };
#pragma unroll
      for (int k = 0; k < Pairs; ++k) {
        add(x[k].x, exp(log_weight[k].x - peak));
        add(x[k].y, exp(log_weight[k].y - peak));
      }
    }
    const double peak = block_max(own.peak);
    const Moments sums = block_sum(scaled(own.moments, exp(own.peak - peak)));
    if (threadIdx.x == 0) spans[blockIdx.x] = {peak, sums};
  }

  /// Leaves the weight before each span in `before`, and the total after them. Returns the peak.
  __device__ double join_spans(int step, double* before) const {
    __shared__ typename Scan::TempStorage storage;
    SpanSums own[Spans];
    double peak = -1e300;
#pragma unroll
    for (int k = 0; k < Spans; ++k) {
      const unsigned span = threadIdx.x * Spans + k;
      own[k] = span < gridDim.x ? spans[span] : SpanSums{-1e300, {}};
      peak = fmax(peak, own[k].peak);
    }
    peak = block_max(peak);
    Moments sums;
    double weights[Spans];
#pragma unroll
    for (int k = 0; k < Spans; ++k) {
      const Moments span = scaled(own[k].moments, exp(own[k].peak - peak));
      weights[k] = span.weight;
      sums += span;
    }
    Scan(storage).InclusiveSum(weights, weights);
#pragma unroll
    for (int k = 0; k < Spans; ++k) before[threadIdx.x * Spans + k + 1] = weights[k];
    if (threadIdx.x == 0) before[0] = 0;
    if (blockIdx.x == 0) {
      sums = block_sum(sums);
      if (threadIdx.x == 0) results[step] = Summarise{&peak, &sums, particles}(0);
    }
    __syncthreads();
    return peak;
  }

  /// Each particle writes its own copies, so nothing is searched for.
  __device__ void resample(int step) const {
    __shared__ double before[most_blocks + 1];
    __shared__ typename Scan::TempStorage storage;
    __shared__ int ends[chunk + 1];
    const double offset = draw_uniforms(seed, step, particles).first;
    const double peak = join_spans(step, before);
    const double scale = particles / before[gridDim.x];
    const auto position = [&](double weight) { return __double2int_ru(weight * scale - offset); };
    const int last =
        blockIdx.x + 1 == gridDim.x ? particles : min(position(before[blockIdx.x + 1]), particles);
    double carry = before[blockIdx.x];
    int next = position(carry);

    const int end = span_begin(blockIdx.x + 1);
    int start = span_begin(blockIdx.x);
    double2 log_weight[Pairs];
    const auto load_weights = [&](int first) {
#pragma unroll
      for (int k = 0; k < Pairs; ++k) {
        log_weight[k] = reinterpret_cast<double2*>(log_weights + first)[threadIdx.x * Pairs + k];
      }
    };
    for (load_weights(start); start < end; start += chunk) {
      double x[items];
      double weights[items];
#pragma unroll
      for (int k = 0; k < items; ++k) {
        x[k] = states[start + k * threads + threadIdx.x];
        weights[k] = exp((k % 2 == 0 ? log_weight[k / 2].x : log_weight[k / 2].y) - peak);
      }
      if (start + chunk < end) load_weights(start + chunk);
      double total;
      Scan(storage).InclusiveSum(weights, weights, total);
#pragma unroll
      for (int k = 0; k < items; ++k) {
        ends[threadIdx.x * items + k + 1] = min(position(carry + weights[k]), last);
      }
      if (threadIdx.x == threads - 1) {
        ends[0] = next;
        if (start + chunk == end) ends[chunk] = last;
        next = ends[chunk];
      }
      carry += total;
      __syncthreads();
#pragma unroll
      for (int k = 0; k < items; ++k) {
        const int stop = ends[k * threads + threadIdx.x + 1];
#pragma unroll 1
        for (int copy = ends[k * threads + threadIdx.x]; copy < stop; ++copy) parents[copy] = x[k];
      }
    }
  }
};

}  // namespace pk::bench
