#include "baselines/heat/heat.hpp"

#include <string>

#include <polykos/heat/relaxation.hpp>
#include <polykos/polykos.hpp>

#include "baselines/exchange/copies.hpp"
#include "cases/common/devices.hpp"
#include "harness/expect.hpp"

namespace pk::bench {
namespace {

constexpr int steps = 200;

Array<double, 2> make_field(const Group& group, Index n) {
  Array<double, 2> field(group, "u", {n, n}, Halo{1});
  const auto u = field.write();
  parallel_for(
      "fill", field.range(), KOKKOS_LAMBDA(Index i, Index j) { u(i, j) = exact_heat(n, 0, i, j); });
  return field;
}

Array<double, 3> make_cube(const Group& group, Index n, Along along = {}) {
  Array<double, 3> field(group, "u", {n, n, n}, Halo{1}, along);
  const auto u = field.write();
  parallel_for(
      "fill", field.range(),
      KOKKOS_LAMBDA(Index i, Index j, Index k) { u(i, j, k) = exact_heat(n, 0, i, j, k); });
  return field;
}

double largest_error(const Array<double, 3>& field, Index steps_done) {
  const auto u = field.read();
  return parallel_reduce(
             "check", field.range(),
             KOKKOS_LAMBDA(Index i, Index j, Index k, double& largest) {
               const double exact = exact_heat(u.extent(), steps_done, i, j, k);
               largest = pk::max(largest, fabs(u(i, j, k) - exact));
             },
             Max<double>{})
      .value();
}

double largest_error(const Array<double, 2>& field, Index steps_done) {
  const auto u = field.read();
  return parallel_reduce(
             "check", field.range(),
             KOKKOS_LAMBDA(Index i, Index j, double& largest) {
               largest = pk::max(largest, fabs(u(i, j) - exact_heat(u.extent(), steps_done, i, j)));
             },
             Max<double>{})
      .value();
}

/// The `heat` workload. Each run carries on from the last.
template <int Rank>
class OurHeat {
 public:
  explicit OurHeat(const Array<double, Rank>& field, const heat::detail::Options& options = {steps})
      : state_(new State{heat::detail::Relaxation<Rank>(field), options}) {}

  Side side(std::string name = "polykos") const {
    return {std::move(name),
            [state = state_] { state->steps_done += state->relaxation.run(state->options).steps; }};
  }

  /// Returns the steps so far.
  Index check() const {
    expect_near("our largest error", largest_error(state_->relaxation.field(), state_->steps_done),
                0, 1e-9);
    return state_->steps_done;
  }

 private:
  struct State {
    heat::detail::Relaxation<Rank> relaxation;
    heat::detail::Options options;
    Index steps_done = 0;
  };
  std::shared_ptr<State> state_;
};

template <int Rank>
Comparison against_copy(const Array<double, Rank>& field, int run_steps) {
  const OurHeat ours(field, {run_steps});
  const auto copy = make_device_copy(field.size());
  return {ours.side(),
          {rival_side("copy", copy, run_steps)},
          [=] {
            ours.check();
            expect_equal("wrong values in the copy", copy->mismatches(), 0);
          },
          static_cast<double>(run_steps),
          16.0 * static_cast<double>(field.size())};
}

// The changes stay above the tolerance, so both sides take every step.
Comparison heat_tolerance() {
  constexpr Index n = 8192;
  const OurHeat testing(make_field(devices(), n), {steps, 1e-6});
  const OurHeat plain(make_field(devices(), n));
  return {testing.side(),
          {plain.side("no_tolerance")},
          [=] { expect_equal("the steps with a tolerance", testing.check(), plain.check()); },
          steps,
          16.0 * n * n};
}

Comparison heat_vs_kokkos() {
  constexpr Index n = 8192;
  const OurHeat ours(make_field(devices(), n));
  std::vector rivals{make_kokkos_heat(n)};
  Comparison comparison{
      ours.side(), {rival_side("kokkos", rivals[0], steps)}, {}, steps, 16.0 * n * n};
  for (const auto tile : heat_tiles) {
    rivals.push_back(make_kokkos_heat(n, tile));
    const std::string name = "tile_" + std::to_string(tile[0]) + "x" + std::to_string(tile[1]);
    comparison.rivals.push_back(only_reported(rival_side(name, rivals.back(), steps)));
  }
  comparison.check = [=] {
    ours.check();
    for (const auto& rival : rivals) expect_near("Kokkos's error", rival->largest_error(), 0, 1e-9);
  };
  return comparison;
}

Comparison split(Index n, Index run_steps) {
  GroupOptions staged{.devices = 8, .slice_sms = {16}, .route = Route::staged};
  const OurHeat ours(make_field(devices(staged), n), {run_steps});
  staged.overlap = false;
  const OurHeat unhidden(make_field(devices(staged), n), {run_steps});
  const OurHeat whole(make_field(slices(1, 128), n), {run_steps});
  return {ours.side(),
          {whole.side("one_slice"), only_reported(unhidden.side("no_overlap"))},
          [=] {
            for (const OurHeat<2>& side : {ours, unhidden, whole}) side.check();
          },
          static_cast<double>(run_steps),
          16.0 * static_cast<double>(n * n)};
}

Comparison boxes_vs_slabs() {
  constexpr Index n = 512;
  const Group group = devices({.devices = 8, .slice_sms = {16}});
  const OurHeat boxes(make_cube(group, n, Along{0, 1, 2}.on_grid(2, 2, 2)));
  const OurHeat slabs(make_cube(group, n));
  return {boxes.side(),
          {slabs.side("slabs")},
          [=] { expect_equal("the steps on boxes", boxes.check(), slabs.check()); },
          steps,
          16.0 * n * n * n};
}

[[maybe_unused]] const bool registered =
    register_comparison("heat_vs_copy",
                        [] { return against_copy(make_field(devices(), 8192), steps); }) &&
    register_comparison("heat_3d_vs_copy",
                        [] { return against_copy(make_cube(devices(), 512), steps / 2); }) &&
    register_comparison("boxes_vs_slabs", boxes_vs_slabs) &&
    register_comparison("heat_tolerance", heat_tolerance) &&
    register_comparison("heat_vs_kokkos", heat_vs_kokkos) &&
    register_comparison("heat_split", [] { return split(16384, steps); }) &&
    register_comparison("heat_split_4096", [] { return split(4096, 5 * steps); });

}  // namespace
}  // namespace pk::bench
