#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace pk::bench {

/// One contestant. `run` does the work and returns once every device has finished.
struct Side {
  std::string name;
  std::function<void()> run;
  bool report_only = false;  ///< Timed and shown, but left out of the ratio.
  /// For a side that times itself, to leave out its start-up: what its last run took.
  std::function<double()> projected_seconds{};
};

/// Equal work done by us and by our rivals. The closures own whatever the sides need.
struct Comparison {
  Side ours;
  std::vector<Side> rivals;
  std::function<void()> check;  ///< Called after the last run; throws if any side is wrong.
  double units = 1;             ///< Steps or calls in one run, the same on every side.
  double bytes = 0;             ///< Bytes moved in one unit, if bandwidth is of interest.
  /// For sides so slow that the usual counts would take too long.
  std::optional<int> warm_up_runs{};
  std::optional<int> timed_runs{};
};

// Each registration returns true, so that it can initialise a constant at namespace scope.

/// `set_up` is called only if the comparison is selected, and its result is freed before the next.
bool register_comparison(const std::string& name, std::function<Comparison()> set_up);

/// Something that must outlive every comparison, such as the runtime that starts Kokkos. It is
/// started before the first comparison and released before `main` returns.
bool register_environment(std::function<std::shared_ptr<void>()> start);

/// Text that `--print_input=NAME` prints, so that a rival in another process gets the same problem.
bool register_input(const std::string& name, std::function<std::string()> print);

}  // namespace pk::bench
