#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include <polykos/io/shared_segments.hpp>
#include <polykos/solve/solution_file.hpp>
#include <polykos/solve/solver.hpp>
#include <polykos/solve/spread.hpp>
#include <polykos/workload/first_rank.hpp>

namespace pk::solve::detail {

/// Where finished systems go: the result, which only rank 0 has, the output and the checkpoint. All
/// ranks make it, restore it and finish it together.
class ResultStore {
 public:
  ResultStore(const Group& group, const Sources& sources, const Options& options,
              io::Writer* output, Result& result)
      : group_(group),
        ranks_(group.ranks()),
        sources_(sources),
        options_(options),
        file_(group, output, sources),
        result_(result),
        saves_(ranks_, options.checkpoint) {}

  bool has_checkpoint() const { return saves_.is_on(); }
  /// Takes over the systems of earlier runs, and returns the tasks that are left.
  std::vector<Index> restore();
  /// For rank 0.
  void add(Index task, const Solution& solution);
  /// For the farm's `store` on any rank, which writes x itself if it can and that is worthwhile.
  void deliver(Farm& farm, Index task, const Solution& solution);
  /// For rank 0, with what another rank's `deliver` has sent.
  Index take_message(Index subject, std::span<const std::byte> bytes);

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
  void note(Index task, const Solution& solution, std::uint64_t digest);
  void add_segment(Index task, const Solution& solution, const io::SharedSegments::Ask& ask = {});

  const Group& group_;
  const Ranks& ranks_;
  const Sources& sources_;
  const Options& options_;
  SolutionFile file_;
  Result& result_;
  workload::detail::FirstRankSaves saves_;
  /// From `restore` on.
  std::optional<io::SharedSegments> segments_;
  bool can_write_own_ = false;
  std::map<Index, std::vector<std::byte>> pauses_;
  Index done_ = 0;
};

}  // namespace pk::solve::detail
