#pragma once

#include <vector>

#include <polykos/repeat/detail/recorder.hpp>

#include "four_gpus.hpp"

namespace pk::test {

inline constexpr Index prime = 1009;

// to(i) = from(i - 1) + 2 from(i + 1), so that both halos of every shard matter.
inline void mix(const Array<Value>& from, const Array<Value>& to) {
  exchange_halo(from);
  for (const DeviceId device : internals(to.group()).ids()) {
    const Rows rows = to.rows_on(device);
    std::vector<detail::Access> accesses;
    const auto* in = detail::access<const Value>(
        detail::state_of(from).shards().region(device, {rows.begin - 1, rows.end + 1}),
        detail::Usage::read, accesses);
    auto* out = detail::access<Value>(detail::state_of(to).shards().own_region(device),
                                      detail::Usage::write, accesses);
    const auto body = [=] {
      for (Index i = 0; i < rows.size(); ++i) out[i] = in[i] + 2 * in[i + 2];
    };
    emit_kernel(to.group(), device, {.body = body}, accesses);
  }
}

/// Two arrays that are mixed into each other, and the same on the host.
class Mixer {
 public:
  explicit Mixer(const Group& group)
      : group_(group),
        u_(counting_array(group, prime, {1, Ends::periodic})),
        v_(zeros_like<Value>(u_, "v")) {}

  void step() {
    there_and_back();
    step_on_host();
  }

  /// A step as one call that a program makes again and again.
  void frequent_step() {
    internals(group_).calls().run(detail::key_of<Mixer>(), detail::Waits::few,
                                  [this] { there_and_back(); });
    step_on_host();
  }

  /// Runs steps as `repeat` does: one at once, then a recording. Returns whether that was a graph.
  bool repeat(int replays) {
    step();
    detail::GroupState& state = internals(group_);
    const auto operations = detail::record(state, {}, [this] { there_and_back(); }).operations;
    const auto graph = state.try_capture(operations);
    for (int replay = 0; replay < replays; ++replay) {
      if (graph) {
        state.executor().replay(*graph, operations);
      } else {
        for (const detail::Operation& operation : operations) state.emit(operation);
      }
      step_on_host();
    }
    return graph != nullptr;
  }

  void expect_right() const { EXPECT_EQ(to_vector(u_), expected_); }

 private:
  void there_and_back() const {
    mix(u_, v_);
    mix(v_, u_);
  }

  void step_on_host() {
    for (int half = 0; half < 2; ++half) {
      const Values from = expected_;
      for (Index i = 0; i < prime; ++i) {
        expected_[i] = from[wrap(i - 1, prime)] + 2 * from[wrap(i + 1, prime)];
      }
    }
  }

  Group group_;
  Array<Value> u_;
  Array<Value> v_;
  Values expected_ = counting(prime);
};

}  // namespace pk::test
