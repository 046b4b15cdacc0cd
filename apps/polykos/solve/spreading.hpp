#pragma once

#include <map>
#include <optional>
#include <vector>

#include <polykos/farm/interrupt.hpp>
#include <polykos/solve/result_store.hpp>

namespace pk::solve::detail {

/// Takes, ahead of the farm, the large systems that are better solved on all the devices together.
/// Which those are changes no bits. All ranks make the same calls.
class Spreading {
 public:
  Spreading(const Group& group, const Sources& sources, const Options& options, ResultStore& store,
            Result& result)
      : group_(group), sources_(sources), options_(options), store_(store), result_(result) {}

  /// Returns the tasks that are left for the farm: none after a signal.
  std::vector<Index> run(const std::vector<Index>& tasks);
  /// What became of a task that was spread, and is left for its second plan. Otherwise null.
  const Solution* unconverged(Index task) const;

 private:
  struct Finished {
    SpreadProgress values;
    Solution solution;
  };

  std::optional<Problem> large_problem(Index task) const;
  bool can_spread(Index task, const Problem& problem) const;
  /// These return whether nothing is left for the farm to do.
  bool take(Index task);
  bool solve(Index task, const Problem& problem);

  const Group& group_;
  const Sources& sources_;
  const Options& options_;
  ResultStore& store_;
  Result& result_;
  std::optional<InterruptWatch> signals_;
  std::map<Index, Finished> unconverged_;
};

}  // namespace pk::solve::detail
