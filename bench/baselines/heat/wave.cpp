#include "baselines/heat/wave.hpp"

#include <utility>

#include "baselines/common/kokkos_support.hpp"

namespace pk::bench {
namespace {

using Grid = Kokkos::View<double**>;
using ConstGrid = Kokkos::View<const double**, Kokkos::MemoryTraits<Kokkos::Restrict>>;
using Cells = Kokkos::MDRangePolicy<Kokkos::Rank<2>, Kokkos::IndexType<int>>;

void start_wave(const Cells& all, const Grid& u, const Grid& before, const Grid& speed) {
  Kokkos::parallel_for(
      "rival::start", all, KOKKOS_LAMBDA(int i, int j) {
        u(i, j) = before(i, j) = wave_start(i, j);
        speed(i, j) = wave_speed(i, j);
      });
}

void step_wave(const Cells& interior, const ConstGrid& u, const Grid& other,
               const ConstGrid& speed) {
  Kokkos::parallel_for(
      "rival::wave", interior, KOKKOS_LAMBDA(int i, int j) {
        other(i, j) = wave_next(u(i, j), u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1),
                                u(i - 2, j) + u(i + 2, j) + u(i, j - 2) + u(i, j + 2), other(i, j),
                                speed(i, j));
      });
}

double sum_wave(const Cells& all, const Grid& u) {
  double total = 0;
  Kokkos::parallel_reduce(
      "rival::check", all,
      KOKKOS_LAMBDA(int i, int j, double& sum) { sum += wave_term(i, j, u(i, j)); }, total);
  check_cuda(cudaGetLastError(), "checking the wave");
  return total;
}

class KokkosWave final : public OnKokkos<WaveRival> {
 public:
  KokkosWave(int n, std::array<int, 2> tile)
      : all_(space(), {0, 0}, {n, n}),
        interior_(space(), {2, 2}, {n - 2, n - 2}, {tile[0], tile[1]}),
        u_("rival::u", n, n),
        before_("rival::before", n, n),
        speed_("rival::speed", n, n) {
    start_wave(all_, u_, before_, speed_);
  }

  double checksum() const override { return sum_wave(all_, u_); }

 private:
  void issue() override {
    step_wave(interior_, u_, before_, speed_);
    std::swap(u_, before_);
  }

  Cells all_;
  Cells interior_;
  Grid u_;
  Grid before_;
  Grid speed_;
};

}  // namespace

std::shared_ptr<WaveRival> make_kokkos_wave(std::int64_t n, std::array<int, 2> tile) {
  return std::make_shared<KokkosWave>(narrow_count(n), tile);
}

}  // namespace pk::bench
