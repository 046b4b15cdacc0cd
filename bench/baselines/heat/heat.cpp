#include "baselines/heat/heat.hpp"

#include <utility>

#include "baselines/common/kokkos_support.hpp"

namespace pk::bench {
namespace {

using Field = Kokkos::View<double**>;
using Cells = Kokkos::MDRangePolicy<Kokkos::Rank<2>>;

void initialise(const Cells& all, int n, const Field& u, const Field& v) {
  Kokkos::parallel_for(
      "rival::initialise", all,
      KOKKOS_LAMBDA(int i, int j) { u(i, j) = v(i, j) = exact_heat(n, 0, i, j); });
}

void relax(const Cells& interior, const Field& in, const Field& out) {
  Kokkos::parallel_for(
      "rival::relax", interior, KOKKOS_LAMBDA(int i, int j) {
        out(i, j) = 0.25 * (in(i - 1, j) + in(i + 1, j) + in(i, j - 1) + in(i, j + 1));
      });
}

double distance_from_exact(const Cells& all, int n, std::int64_t steps, const Field& u) {
  double distance = 0;
  Kokkos::parallel_reduce(
      "rival::check", all,
      KOKKOS_LAMBDA(int i, int j, double& largest) {
        const double error = std::fabs(u(i, j) - exact_heat(n, steps, i, j));
        largest = std::fmax(largest, Kokkos::isnan(error) ? HUGE_VAL : error);
      },
      Kokkos::Max<double>(distance));
  check_cuda(cudaGetLastError(), "checking the field");
  return distance;
}

class KokkosHeat final : public OnKokkos<HeatRival> {
 public:
  KokkosHeat(int n, std::array<int, 2> tile)
      : n_(n),
        all_(space(), {0, 0}, {n, n}),
        interior_(space(), {1, 1}, {n - 1, n - 1}, {tile[0], tile[1]}),
        current_("rival::u", n, n),
        next_("rival::v", n, n) {
    initialise(all_, n_, current_, next_);
  }

  double largest_error() const override { return distance_from_exact(all_, n_, steps_, current_); }

 private:
  void issue() override {
    relax(interior_, current_, next_);
    std::swap(current_, next_);
    ++steps_;
  }

  int n_;
  Cells all_;
  Cells interior_;
  Field current_;
  Field next_;
  std::int64_t steps_ = 0;
};

}  // namespace

std::shared_ptr<HeatRival> make_kokkos_heat(std::int64_t n, std::array<int, 2> tile) {
  return std::make_shared<KokkosHeat>(narrow_count(n), tile);
}

}  // namespace pk::bench
