#include "baselines/porting/histogram.hpp"

#include "baselines/common/kokkos_support.hpp"

namespace pk::bench {

class KokkosHistogram final : public OnKokkos<HistogramRival> {
 public:
  explicit KokkosHistogram(int count) : samples_("samples", count), weights_("weights", count) {}

  void fill() {
    const auto x = samples_, w = weights_;
    Kokkos::parallel_for(
        "fill", policy(), KOKKOS_LAMBDA(int i) {
          x(i) = histogram_input(i, 0);
          w(i) = histogram_input(i, 1);
        });
  }

  void issue() override {
    const Kokkos::View<const double*> x = samples_, w = weights_;
    const auto count = bins_;
    Kokkos::parallel_for(
        "histogram", policy(), KOKKOS_LAMBDA(int i) {
          Kokkos::atomic_add(&count(static_cast<int>(x(i) * histogram_bins)), w(i));
        });
  }

  std::vector<double> bins() const override {
    const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, bins_);
    return {host.data(), host.data() + host.size()};
  }

 private:
  Kokkos::RangePolicy<> policy() const { return {space(), 0, samples_.extent_int(0)}; }

  Kokkos::View<double*> samples_;
  Kokkos::View<double*> weights_;
  Kokkos::View<double*> bins_{"bins", histogram_bins};
};

std::shared_ptr<HistogramRival> make_kokkos_histogram(Index count) {
  auto rival = std::make_shared<KokkosHistogram>(narrow_count(count));
  rival->fill();
  return rival;
}

}  // namespace pk::bench
