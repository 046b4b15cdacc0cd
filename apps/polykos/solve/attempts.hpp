#pragma once

#include <span>
#include <vector>

#include <polykos/farm/worker.hpp>
#include <polykos/solve/problem.hpp>

namespace pk::solve::detail {

/// Solves any number of small problems, or one large one. A column that its plan does not solve
/// gets the second plan, and keeps the first one's result unless that converges.
std::vector<Solution> solve_on(Worker& worker, std::span<Problem* const> problems,
                               const Settings& settings);

}  // namespace pk::solve::detail
