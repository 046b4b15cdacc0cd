#include <string>

#include <polykos/polykos.hpp>

#include "baselines/exchange/copies.hpp"
#include "baselines/exchange/two_phase.hpp"
#include "baselines/kernels/sums.hpp"
#include "cases/common/devices.hpp"
#include "harness/expect.hpp"

namespace pk::bench {
namespace {

/// An array that lies wholly on one device, and one wholly on the other.
struct Crossing {
  Array<double> from;
  Array<double> to;
};

Crossing make_crossing(Route route, Index count) {
  const Group group = devices({.devices = 2, .balance = {1, 0}, .route = route});
  const Array<double> from(group, "from", count);
  const auto value = from.write();
  parallel_for(
      "fill", from.range(), KOKKOS_LAMBDA(Index i) { value(i) = ramp(i); });
  group.set_balance({0, 1});
  return {from, {group, "to", count}};
}

/// Each copy is waited for, so that one cannot hide behind the next.
Side crossing_side(const Crossing& crossing, Route route, int calls) {
  return {std::string(name_of(route)), [=] {
            for (int call = 0; call < calls; ++call) {
              deep_copy(crossing.to, crossing.from);
              crossing.to.group().fence();
            }
          }};
}

Side waiting_side(std::string name, const std::shared_ptr<Rival>& rival, int calls) {
  return {std::move(name), [=] {
            for (int call = 0; call < calls; ++call) rival->run();
          }};
}

Comparison routes(Index bytes, int calls) {
  const Index count = bytes / 8;
  const std::vector<Route> kinds{Route::staged, Route::zero_copy, Route::peer};
  std::vector<Crossing> crossings;
  for (const Route route : kinds) crossings.push_back(make_crossing(route, count));
  const auto serial = make_serial_staged_copy(count);
  return {crossing_side(crossings[0], kinds[0], calls),
          {waiting_side("serial", serial, calls),
           only_reported(crossing_side(crossings[1], kinds[1], calls)),
           only_reported(crossing_side(crossings[2], kinds[2], calls))},
          [=] {
            expect_equal("wrong values in the serial copy", serial->mismatches(), 0);
            for (const Crossing& crossing : crossings) {
              const std::vector<double> values = to_vector(crossing.to);
              Index wrong = 0;
              for (Index i = 0; i < count; ++i) wrong += values[i] != ramp(i) ? 1 : 0;
              expect_equal("wrong values in our copy", wrong, 0);
            }
          },
          static_cast<double>(calls),
          static_cast<double>(bytes)};
}

void iterate(const Array<double>& states, const Array<double>& weights, int rounds) {
  const Index count = states.size();
  const auto state = states.write();
  const auto any_state = states.read_all();
  const auto weight = weights.read_write();
  parallel_for(
      "phase one", states.range(),
      KOKKOS_LAMBDA(Index i) { state(i) = phase_one(weight(i), i, rounds); });
  all_gather(states);
  parallel_for(
      "phase two", weights.range(),
      KOKKOS_LAMBDA(Index i) { weight(i) = phase_two(any_state, i, count); });
}

Comparison two_phase_vs_naive() {
  constexpr Index count = Index{1} << 23;
  constexpr int sms = 64;
  constexpr int iterations = 10;
  const int rounds = rounds_for_half_copy_time(count, sms);
  const auto naive = make_naive_two_phase(count, rounds, sms);
  const Group group = slices(2, sms, Route::staged);
  const Array<double> states(group, "states", count);
  const Array<double> weights(group, "weights", count);
  const auto weight = weights.write();
  parallel_for(
      "fill", weights.range(), KOKKOS_LAMBDA(Index i) { weight(i) = initial_weight(i); });
  return {our_side(group, 1,
                   [=] { repeat(group, iterations, [&] { iterate(states, weights, rounds); }); }),
          {rival_side("naive", naive, iterations)},
          [=] {
            expect_near("the naive loop's share of copies", naive->copy_share(), 0.5, 0.05);
            expect_equal("whether the weights agree", to_vector(weights) == naive->weights(), 1);
          },
          iterations};
}

/// The difference between the sides is what the first use of a pair costs.
Comparison route_start_up() {
  const auto prove = [] { return devices({.devices = 2}).route({0}, {1}); };
  return {{"polykos", prove}, {{"no_proof", [] { devices({.devices = 2}); }}}, [=] {
            expect_equal("whether the route is peer", prove() == Route::peer, 1);
          }};
}

[[maybe_unused]] const bool registered =
    register_comparison("route_start_up", route_start_up) &&
    register_comparison("staged_vs_serial", [] { return routes(Index{64} << 20, 5); }) &&
    register_comparison("routes_1_mib", [] { return routes(Index{1} << 20, 50); }) &&
    register_comparison("routes_16_kib", [] { return routes(Index{16} << 10, 200); }) &&
    register_comparison("two_phase_vs_naive", two_phase_vs_naive);

}  // namespace
}  // namespace pk::bench
