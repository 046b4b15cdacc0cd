#include <algorithm>
#include <numeric>
#include <random>

#include <polykos/exchange/exchange.hpp>
#include <polykos/repeat/balance.hpp>

namespace pk {

std::vector<double> detail::shares_for_equal_time(std::span<const double> shares,
                                                  std::span<const double> seconds) {
  std::vector<double> result(shares.begin(), shares.end());
  double timed_share = 0;
  double total_speed = 0;
  for (std::size_t device = 0; device < shares.size(); ++device) {
    if (seconds[device] <= 0) continue;
    timed_share += shares[device];
    total_speed += shares[device] / seconds[device];
  }
  for (std::size_t device = 0; device < shares.size() && total_speed > 0; ++device) {
    if (seconds[device] > 0) result[device] *= timed_share / (seconds[device] * total_speed);
  }
  return result;
}

std::vector<DeviceTiming> time_devices(const Group& group, const std::function<void()>& work) {
  return detail::Internals::state(group)->time(work);
}

void rebalance(const Group& group, const std::vector<double>& weights) {
  detail::GroupState& state = *detail::Internals::state(group);
  state.require_outside_step("rebalances the group");
  state.set_balance(weights);
  for (const auto& [id, resource] : state.resources()) {
    auto* array = dynamic_cast<detail::ArrayState*>(resource);
    if (array == nullptr) continue;
    const bool had_fresh_halo = array->is_halo_fresh();
    detail::redistribute(*array, weights);
    if (had_fresh_halo && !array->is_halo_fresh()) detail::exchange_halo(*array);
  }
  for (const auto& [id, resource] : state.resources()) resource->follow_rebalance();
}

void measure_balance(const Group& group, const std::function<void()>& work) {
  const detail::GroupState& state = *detail::Internals::state(group);
  std::mt19937_64 random(state.options().schedule_seed + state.layout_version());
  std::vector<double> seconds;
  for (const DeviceTiming& timing : time_devices(group, work)) {
    seconds.push_back(group.is_simulated() ? 1 + static_cast<double>(random() % 8) / 4
                                           : timing.busy);
  }
  rebalance(group, detail::shares_for_equal_time(group.balance(), seconds));
}

}  // namespace pk
