#pragma once

#include <functional>
#include <span>

#include <polykos/farm/worker.hpp>
#include <polykos/solve/plan.hpp>
#include <polykos/solve/system.hpp>

namespace pk::solve::detail {

/// Queues kernels in which each system has one team from start to finish.
void solve_by_teams(Worker& worker, std::span<const System> systems);

/// Solves systems that share their matrix and vectors, each in turn with the whole device. Calls
/// `finished` when the last kernels of one are queued.
void solve_by_device(Worker& worker, const Plan& plan, std::span<const System> systems,
                     const std::function<void(const System&)>& finished);

}  // namespace pk::solve::detail
