#include <Kokkos_Core.hpp>
#include <utility>

#include "baselines/common/kokkos_support.hpp"
#include "baselines/filter/filter.hpp"
#include "baselines/filter/filter_stages.hpp"

template <>
struct Kokkos::reduction_identity<pk::bench::Moments> {
  KOKKOS_FUNCTION static pk::bench::Moments sum() { return {}; }
};

namespace pk::bench {
namespace {

using Memory = Kokkos::DefaultExecutionSpace::memory_space;
using Range = Kokkos::RangePolicy<>;
using Doubles = Kokkos::View<double*>;

// Free functions, because nvcc allows no device lambda in a private member.

void move_and_weigh(const Range& particles, Move move, Weigh weigh, const Doubles& parents,
                    const Doubles& states, const Doubles& weights) {
  Kokkos::parallel_for(
      "rival::move", particles, KOKKOS_LAMBDA(int i) { states(i) = move(i, parents(i)); });
  Kokkos::parallel_for(
      "rival::weigh", particles, KOKKOS_LAMBDA(int i) { weights(i) = weigh(states(i)); });
}

// The reductions go to device Views, so the host does not wait for them.
void normalise(const Range& particles, const Doubles& states, const Doubles& weights,
               const Kokkos::View<double, Memory>& peak,
               const Kokkos::View<Moments, Memory>& moments) {
  Kokkos::parallel_reduce(
      "rival::max", particles,
      KOKKOS_LAMBDA(int i, double& largest) { largest = std::fmax(largest, weights(i)); },
      Kokkos::Max<double, Memory>(peak));
  const Exponentiate exponentiate{peak.data()};
  Kokkos::parallel_for(
      "rival::exponentiate", particles,
      KOKKOS_LAMBDA(int i) { weights(i) = exponentiate(weights(i)); });
  const MomentsOf moments_of{states.data(), weights.data()};
  Kokkos::parallel_reduce(
      "rival::moments", particles, KOKKOS_LAMBDA(int i, Moments& sums) { sums += moments_of(i); },
      Kokkos::Sum<Moments, Memory>(moments));
}

void accumulate(const Range& particles, const Doubles& weights, const Doubles& cumulative) {
  Kokkos::parallel_scan(
      "rival::scan", particles, KOKKOS_LAMBDA(int i, double& sum, bool is_final) {
        sum += weights(i);
        if (is_final) cumulative(i) = sum;
      });
}

void resample(const Range& particles, FindAncestor find, const Kokkos::View<int*>& ancestors,
              const Doubles& states, const Doubles& parents) {
  Kokkos::parallel_for(
      "rival::search", particles, KOKKOS_LAMBDA(int i) { ancestors(i) = find(i); });
  Kokkos::parallel_for(
      "rival::gather", particles, KOKKOS_LAMBDA(int i) { parents(i) = states(ancestors(i)); });
}

void summarise(const Range& steps, Summarise summary, const Kokkos::View<FilterStep*>& results) {
  Kokkos::parallel_for(
      "rival::summarise", steps, KOKKOS_LAMBDA(int step) { results(step) = summary(step); });
}

class KokkosFilter final : public OnKokkos<FilterRival> {
 public:
  KokkosFilter(std::vector<double> series, int particles, std::uint64_t seed)
      : series_(std::move(series)), particles_(particles), seed_(seed) {}

  std::vector<FilterStep> steps() const override {
    const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), results_);
    return {host.data(), host.data() + host.size()};
  }

 private:
  void issue() override {
    const Range all(space(), 0, particles_);
    const int step_count = static_cast<int>(series_.size());
    for (int step = 0; step < step_count; ++step) {
      move_and_weigh(all, Move{seed_, step}, Weigh{series_[step]}, parents_, states_, weights_);
      normalise(all, states_, weights_, Kokkos::subview(peaks_, step),
                Kokkos::subview(moments_, step));
      accumulate(all, weights_, cumulative_);
      resample(all, FindAncestor(cumulative_.data(), particles_, seed_, step), ancestors_, states_,
               parents_);
    }
    summarise(Range(space(), 0, step_count), Summarise{peaks_.data(), moments_.data(), particles_},
              results_);
  }

  std::vector<double> series_;
  int particles_;
  std::uint64_t seed_;
  std::size_t size_ = particles_;
  Doubles parents_{"rival::parents", size_};
  Doubles states_{"rival::states", size_};
  Doubles weights_{"rival::weights", size_};
  Doubles cumulative_{"rival::cumulative", size_};
  Kokkos::View<int*> ancestors_{"rival::ancestors", size_};
  Doubles peaks_{"rival::peaks", series_.size()};
  Kokkos::View<Moments*> moments_{"rival::moments", series_.size()};
  Kokkos::View<FilterStep*> results_{"rival::results", series_.size()};
};

}  // namespace

std::shared_ptr<FilterRival> make_kokkos_filter(const std::vector<double>& series,
                                                std::int64_t particles, std::uint64_t seed) {
  return std::make_shared<KokkosFilter>(series, narrow_count(particles), seed);
}

}  // namespace pk::bench
