#include "baselines/lattice/lattice.hpp"

#include <algorithm>

#include "baselines/common/cuda_support.hpp"
#include "baselines/common/kokkos_support.hpp"
#include "baselines/lattice/lattice_size.hpp"

namespace pk::bench {
namespace {

constexpr int block_size = 256;

__global__ void evaluate(double* values, int points) {
  const int i = blockIdx.x * block_size + threadIdx.x;
  if (i < points) values[i] = cheap_at(i, points);
}

class NaiveMax final : public OnStream<MaxRival> {
 public:
  explicit NaiveMax(int points) : points_(points), on_host_(points) {}

  double max() const override { return max_; }

 private:
  void issue() override {
    evaluate<<<(points_ - 1) / block_size + 1, block_size, 0, stream()>>>(values_.get(), points_);
    check_cuda(cudaGetLastError(), "launching evaluate");
    // A blocking copy does not wait for a non-blocking stream.
    check_cuda(cudaStreamSynchronize(stream()), "waiting for the values");
    check_cuda(cudaMemcpy(on_host_.data(), values_.get(), points_ * sizeof(double),
                          cudaMemcpyDeviceToHost),
               "copying the values back");
    max_ = *std::max_element(on_host_.begin(), on_host_.end());
  }

  int points_;
  std::vector<double> on_host_;
  DeviceBuffer<double> values_ = allocate_on_device<double>(points_);
  double max_ = 0;
};

struct KeepLargest {
  int points;

  KOKKOS_FUNCTION void operator()(int i, double& largest) const {
    const double value = cheap_at(i, points);
    if (value > largest) largest = value;
  }
};

class KokkosMax final : public OnKokkos<MaxRival> {
 public:
  explicit KokkosMax(int points) : points_(points) {}

  double max() const override { return max_; }

 private:
  void issue() override {
    Kokkos::parallel_reduce("rival::lattice_max", Kokkos::RangePolicy<>(space(), 0, points_),
                            KeepLargest{points_}, Kokkos::Max<double>(max_));
  }

  int points_;
  double max_ = 0;
};

}  // namespace

std::vector<std::uint64_t> bench_generating_vector(int dimension) {
  std::vector<std::uint64_t> components(narrow_count(dimension));
  std::uint32_t power = 1;
  for (std::uint64_t& component : components) {
    component = power;
    power *= korobov_multiplier;
  }
  return components;
}

double serial_cheap_max(std::int64_t points) {
  double largest = cheap_at(0, points);
  for (std::int64_t i = 1; i < points; ++i) largest = std::max(largest, cheap_at(i, points));
  return largest;
}

std::shared_ptr<MaxRival> make_naive_lattice_max(std::int64_t points) {
  return std::make_shared<NaiveMax>(narrow_points(points));
}

std::shared_ptr<MaxRival> make_kokkos_lattice_max(std::int64_t points) {
  return std::make_shared<KokkosMax>(narrow_points(points));
}

}  // namespace pk::bench
