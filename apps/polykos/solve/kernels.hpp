#pragma once

#include <span>

#include <polykos/farm/worker.hpp>
#include <polykos/solve/state.hpp>

namespace pk::solve::detail {

/// Queues one kernel, in which each system has one team from start to finish.
void solve_by_teams(Worker& worker, std::span<const System> systems);

/// Solves one system with the whole device, and waits for all but its last kernels.
void solve_by_device(Worker& worker, const System& system);

}  // namespace pk::solve::detail
