#include <algorithm>
#include <bit>
#include <cmath>
#include <cub/block/block_reduce.cuh>
#include <numbers>
#include <random>
#include <stdexcept>

#include "baselines/common/cuda_support.hpp"
#include "baselines/lattice/lattice.hpp"
#include "baselines/lattice/lattice_size.hpp"

namespace pk::bench {
namespace {

constexpr int block_size = 256;

// Enough waves that the last one hardly counts. Past this, threads take several points each.
constexpr int max_blocks = 1 << 15;

/// One coordinate of one shifted rule, in 64-bit fixed point, where overflow takes the fractional
/// part. It is aligned so that one load fetches it.
struct alignas(16) Axis {
  std::uint64_t step;
  std::uint64_t shift;
};

/// Of the cosine alone; the host applies the factor pi^(d/2).
struct Totals {
  double sum;
  double max_abs;
};

struct Combine {
  __device__ Totals operator()(const Totals& left, const Totals& right) const {
    return {left.sum + right.sum, fmax(left.max_abs, right.max_abs)};
  }
};

/// The middle of the cell that the top 52 bits select, without a slow integer conversion.
__device__ double to_unit_interval(std::uint64_t fixed) {
  constexpr std::uint64_t bits_of_one = 0x3ff0000000000000;
  return __longlong_as_double(bits_of_one | fixed >> 12) - (1 - 0x1p-53);
}

__device__ void reduce_block(const Totals& mine, Totals& result) {
  using Reduce = cub::BlockReduce<Totals, block_size>;
  __shared__ Reduce::TempStorage scratch;
  const Totals all = Reduce(scratch).Reduce(mine, Combine{});
  if (threadIdx.x == 0) result = all;
}

/// Each row of the grid does one shift.
__global__ void __launch_bounds__(block_size)
    evaluate_keister(const Axis* __restrict__ axes, int dimension, unsigned points,
                     Totals* __restrict__ partials) {
  axes += std::size_t{blockIdx.y} * dimension;
  Totals mine{};
  for (unsigned i = blockIdx.x * block_size + threadIdx.x; i < points;
       i += gridDim.x * block_size) {
    double squares = 0;
    for (int j = 0; j < dimension; ++j) {
      const Axis axis = axes[j];
      const double normal = normcdfinv(to_unit_interval(i * axis.step + axis.shift));
      squares = fma(normal, normal, squares);
    }
    const double value = cos(sqrt(0.5 * squares));
    mine = Combine{}(mine, {value, fabs(value)});
  }
  reduce_block(mine, partials[blockIdx.y * gridDim.x + blockIdx.x]);
}

/// Each block does one shift.
__global__ void __launch_bounds__(block_size)
    combine_partials(const Totals* __restrict__ partials, int per_shift,
                     Totals* __restrict__ totals) {
  partials += blockIdx.x * per_shift;
  Totals mine{};
  for (int i = threadIdx.x; i < per_shift; i += block_size) mine = Combine{}(mine, partials[i]);
  reduce_block(mine, totals[blockIdx.x]);
}

std::vector<Axis> draw_axes(int points, int dimension, int shifts, std::uint64_t seed) {
  const std::uint64_t spacing = ~std::uint64_t{0} / points + 1;  // 2^64 / points
  const std::vector<std::uint64_t> components = bench_generating_vector(dimension);
  std::mt19937_64 random(seed);
  std::vector<Axis> axes;
  for (int shift = 0; shift < shifts; ++shift) {
    for (const std::uint64_t component : components)
      axes.push_back({component * spacing, random()});
  }
  return axes;
}

/// A power of two, so that every thread has as many points as any other.
int blocks_per_shift(int points, int shifts) {
  const int allowed = std::bit_floor(static_cast<unsigned>(max_blocks / shifts));
  return std::min(allowed, (points - 1) / block_size + 1);
}

class CudaKeister final : public OnStream<KeisterRival> {
 public:
  CudaKeister(int points, int dimension, int shifts, std::uint64_t seed)
      : points_(points), dimension_(dimension), shifts_(shifts) {
    const std::vector<Axis> axes = draw_axes(points, dimension, shifts, seed);
    axes_ = allocate_on_device<Axis>(axes.size());
    check_cuda(cudaMemcpyAsync(axes_.get(), axes.data(), axes.size() * sizeof(Axis),
                               cudaMemcpyHostToDevice, stream()),
               "uploading the rule");
    check_cuda(cudaStreamSynchronize(stream()), "waiting for the rule");
  }

  double integral() const override {
    double sum = 0;
    for (const Totals& shift : totals()) sum += estimate(shift);
    return sum / shifts_;
  }

  double standard_error() const override {
    const double mean = integral();
    double squares = 0;
    for (const Totals& shift : totals()) squares += std::pow(estimate(shift) - mean, 2);
    return std::sqrt(squares / shifts_ / (shifts_ - 1));
  }

  double max_abs() const override {
    double largest = 0;
    for (const Totals& shift : totals()) largest = std::max(largest, shift.max_abs);
    return factor() * largest;
  }

 private:
  void issue() override {
    evaluate_keister<<<dim3(blocks_, shifts_), block_size, 0, stream()>>>(axes_.get(), dimension_,
                                                                          points_, partials_.get());
    combine_partials<<<shifts_, block_size, 0, stream()>>>(partials_.get(), blocks_, totals_.get());
    check_cuda(cudaGetLastError(), "launching the Keister kernels");
  }

  std::vector<Totals> totals() const { return download(totals_.get(), shifts_); }
  double factor() const { return std::pow(std::numbers::pi, 0.5 * dimension_); }
  double estimate(const Totals& shift) const { return factor() * shift.sum / points_; }

  int points_;
  int dimension_;
  int shifts_;
  int blocks_ = blocks_per_shift(points_, shifts_);
  DeviceBuffer<Axis> axes_;
  DeviceBuffer<Totals> partials_ = allocate_on_device<Totals>(blocks_ * shifts_);
  DeviceBuffer<Totals> totals_ = allocate_on_device<Totals>(shifts_);
};

}  // namespace

std::shared_ptr<KeisterRival> make_cuda_keister(std::int64_t points, int dimension, int shifts,
                                                std::uint64_t seed) {
  if (shifts < 1 || shifts > max_blocks) {
    throw std::invalid_argument("the Keister rival needs 1 to " + std::to_string(max_blocks) +
                                " shifts, not " + std::to_string(shifts));
  }
  return std::make_shared<CudaKeister>(narrow_points(points), dimension, shifts, seed);
}

}  // namespace pk::bench
