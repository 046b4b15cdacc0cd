#include "baselines/lattice/lattice.hpp"

#include <string>

#include <polykos/lattice/integrands.hpp>
#include <polykos/lattice/integrator.hpp>

#include "cases/common/devices.hpp"
#include "harness/expect.hpp"

namespace pk::bench {
namespace {

constexpr int dimension = 25;
constexpr int shifts = 16;
constexpr Index points = Index{1} << 24;

double cheap_max(const Group& group, Index count) {
  return parallel_reduce(
             "lattice maximum", range(group, count),
             KOKKOS_LAMBDA(Index i, double& largest) {
               const double value = cheap_at(i, count);
               if (value > largest) largest = value;
             },
             Max<double>{})
      .value();
}

Side cheap_side(const Group& group, Index count, int calls) {
  return our_side(group, calls, [=] { cheap_max(group, count); });
}

Comparison cheap_against(const std::string& name, const std::shared_ptr<MaxRival>& rival,
                         Index count, int calls) {
  const Group group = devices();
  return {cheap_side(group, count, calls),
          {rival_side(name, rival, calls)},
          [=] {
            expect_near("our maximum", cheap_max(group, count), serial_cheap_max(count), 0);
            expect_near("the rival's maximum", rival->max(), serial_cheap_max(count), 0);
          },
          static_cast<double>(calls)};
}

Comparison lattice_latency() {
  constexpr Index count = 1 << 12;
  constexpr int calls = 500;
  Comparison comparison = cheap_against("kokkos", make_kokkos_lattice_max(count), count, calls);
  for (const int size : {2, 4, 8}) {
    const Group group = devices({.devices = size});
    expect_near("our maximum", cheap_max(group, count), serial_cheap_max(count), 0);
    comparison.rivals.push_back(
        {std::to_string(size) + "_devices", cheap_side(group, count, calls).run, true});
  }
  return comparison;
}

/// The `lattice` workload on Keister's integral.
class OurKeister {
 public:
  explicit OurKeister(const Group& group)
      : integrator_(new lattice::Integrator(group, {"Korobov", bench_generating_vector(dimension)},
                                            lattice::Keister(dimension),
                                            {dimension, points, shifts, 1})) {}

  Side side(std::string name = "polykos") const {
    return {std::move(name), [*this] { *result_ = integrator_->run(); }};
  }

  std::uint64_t checked_digest() const {
    expect_near("our integral", result_->integral, exact_keister_25, 6 * result_->std_error);
    return result_->digest();
  }

 private:
  std::shared_ptr<lattice::Integrator<lattice::Keister>> integrator_;
  std::shared_ptr<lattice::Result> result_ = std::make_shared<lattice::Result>();
};

Comparison lattice_vs_cuda() {
  const OurKeister ours(devices());
  const auto rival = make_cuda_keister(points, dimension, shifts, 1);
  return {ours.side(),
          {rival_side("cuda", rival, 1)},
          [=] {
            ours.checked_digest();
            expect_near("the rival's integral", rival->integral(), exact_keister_25,
                        6 * rival->standard_error());
          },
          shifts};
}

Comparison keister_on(const Group& group, const std::string& name, const Group& other) {
  const OurKeister ours(group);
  const OurKeister rival(other);
  return {ours.side(),
          {rival.side(name)},
          [=] { expect_equal("the digest", ours.checked_digest(), rival.checked_digest()); },
          shifts};
}

Comparison balance_gain() {
  return keister_on(devices({.devices = 2, .slice_sms = {16, 48}, .measure_balance = true}), "even",
                    devices({.devices = 2, .slice_sms = {16, 48}}));
}

[[maybe_unused]] const bool registered =
    register_comparison(
        "lattice_vs_naive",
        [] { return cheap_against("naive", make_naive_lattice_max(points), points, 2); }) &&
    register_comparison("lattice_latency", lattice_latency) &&
    register_comparison("lattice_vs_cuda", lattice_vs_cuda) &&
    register_comparison("lattice_scaling",
                        [] { return keister_on(slices(8, 16), "one_slice", slices(1, 16)); }) &&
    register_comparison("balance_gain", balance_gain);

}  // namespace
}  // namespace pk::bench
