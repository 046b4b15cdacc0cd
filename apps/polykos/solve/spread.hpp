#pragma once

#include <functional>
#include <vector>

#include <polykos/runtime/group.hpp>
#include <polykos/solve/problem.hpp>

namespace pk::solve::detail {

/// How far a spread solve has got. None of it depends on the devices.
struct SpreadProgress {
  /// Of the columns that are finished.
  std::vector<State> states;
  std::vector<double> x;
  /// The column that was stopped, unless `vectors` is empty.
  State state{};
  std::vector<double> projected;
  std::vector<double> vectors;
};

/// Solves a large problem whose plan has no factors, with its rows split among all the devices, and
/// with the bits that one device gives without cuSPARSE. It goes on from `progress`, and returns
/// false if `should_stop` ended it. All ranks call it together, and must agree on stopping.
bool solve_spread(const Group& group, const Problem& problem, SpreadProgress& progress,
                  const std::function<bool()>& should_stop);

}  // namespace pk::solve::detail
