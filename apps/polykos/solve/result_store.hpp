#pragma once

#include <span>
#include <vector>

#include <polykos/solve/solver.hpp>
#include <polykos/workload/first_rank.hpp>

namespace pk::solve::detail {

/// Where finished systems go, on rank 0: the result, the output and the checkpoint. All ranks make
/// it, restore it and finish it together.
class ResultStore {
 public:
  /// How a system ended. As it stands, it is also the start of its segment, and x is the rest.
  struct Entry {
    Index task;
    Status status;
    Method method;
    Index iterations;
    double residual;
    Index rows;
  };

  ResultStore(const Ranks& ranks, const Sources& sources, const Options& options,
              io::Writer* output, Result& result)
      : ranks_(ranks),
        sources_(sources),
        options_(options),
        output_(output),
        result_(result),
        saves_(ranks, options.checkpoint) {}

  /// Takes over the systems of earlier runs, and returns the tasks that are left.
  std::vector<Index> restore();
  void add(const Entry& entry, std::span<const double> x);
  /// Waits for the last save. After a signal, it then throws.
  void finish() const;

 private:
  void expect_same_run(io::Checkpoint& checkpoint, std::uint64_t input) const;
  void write(const Entry& entry, std::span<const double> x);

  const Ranks& ranks_;
  const Sources& sources_;
  const Options& options_;
  io::Writer* output_;
  Result& result_;
  workload::detail::FirstRankSaves saves_;
  Index done_ = 0;
};

}  // namespace pk::solve::detail
