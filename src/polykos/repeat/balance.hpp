#pragma once

#include <functional>
#include <span>
#include <vector>

#include <polykos/runtime/group.hpp>

namespace pk {

/// Runs `work` between two fences, and times each device's kernels with CUDA events. Simulated
/// devices give zeros.
std::vector<DeviceTiming> time_devices(const Group& group, const std::function<void()>& work);

/// Sets the group's balance, and redistributes all its arrays to match. Halos and replicas that
/// were fresh stay so. It waits for the moves.
void rebalance(const Group& group, const std::vector<double>& weights);

/// Runs `work` once, and rebalances so that the devices would have finished it together. Its
/// kernels should have run before, because a first launch is slow. Simulated devices have no speed,
/// so they take a split drawn from the schedule seed.
void measure_balance(const Group& group, const std::function<void()>& work);

namespace detail {

/// The shares at which devices that took `seconds` for `shares` take equal times. A device that did
/// nothing keeps its share.
std::vector<double> shares_for_equal_time(std::span<const double> shares,
                                          std::span<const double> seconds);

}  // namespace detail
}  // namespace pk
