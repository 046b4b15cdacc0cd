#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include <polykos/solve/solution_file.hpp>
#include <polykos/solve/solver.hpp>
#include <polykos/solve/spread.hpp>
#include <polykos/workload/first_rank.hpp>

namespace pk::solve::detail {

/// Where finished systems go, on rank 0: the result, the output and the checkpoint. All ranks make
/// it, restore it and finish it together.
class ResultStore {
 public:
  ResultStore(const Ranks& ranks, const Sources& sources, const Options& options,
              io::Writer* output, Result& result)
      : ranks_(ranks),
        sources_(sources),
        options_(options),
        result_(result),
        saves_(ranks, options.checkpoint) {
    if (output != nullptr) file_.emplace(*output, sources);
  }

  bool has_checkpoint() const { return saves_.is_on(); }
  /// Takes over the systems of earlier runs, and returns the tasks that are left.
  std::vector<Index> restore();
  void add(Index task, const Solution& solution);

  /// Keeps a spread solve that was stopped.
  void add_pause(Index task, const SpreadProgress& progress) const;
  /// What an earlier run kept, or the start. All ranks call it together.
  SpreadProgress take_pause(Index task);

  /// Waits for the last save. After a signal, it then throws.
  void finish();

 private:
  void expect_same_run(io::Checkpoint& checkpoint, std::uint64_t input) const;
  void take_segment(std::span<const std::byte> segment);
  void write(Index task, const Solution& solution);

  const Ranks& ranks_;
  const Sources& sources_;
  const Options& options_;
  std::optional<SolutionFile> file_;
  Result& result_;
  workload::detail::FirstRankSaves saves_;
  std::map<Index, std::vector<std::byte>> pauses_;
  Index done_ = 0;
};

}  // namespace pk::solve::detail
