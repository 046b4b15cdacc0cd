#pragma once

#include <map>
#include <vector>

#include <polykos/io/writer.hpp>
#include <polykos/solve/problem.hpp>
#include <polykos/solve/solver.hpp>

namespace pk::solve::detail {

/// Lays out `/<group>/x` as n or n x k, with a stack's size in front, and NaN where there is no
/// finite solution. If any part of it has not converged, `/<group>/unconverged` has the residual of
/// each of a stack's members, or else of each column, and 0 for those that have.
class SolutionFile {
 public:
  SolutionFile(io::Writer& writer, const Sources& sources) : writer_(writer), sources_(sources) {}

  void write(Index task, const Solution& solution);
  /// Completes the stacks.
  void finish(const std::vector<Outcome>& outcomes);

 private:
  struct OpenStack {
    Index values_per_member = 0;
    std::vector<bool> is_written;
  };

  void write_member(Index task, std::vector<Index> shape, std::span<const double> x);
  void write_unconverged(Index task, const std::vector<double>& residuals);

  io::Writer& writer_;
  const Sources& sources_;
  /// By the task of the first member.
  std::map<Index, OpenStack> stacks_;
};

}  // namespace pk::solve::detail
