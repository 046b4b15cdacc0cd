#pragma once

#include <map>
#include <vector>

#include <polykos/io/shared_output.hpp>
#include <polykos/solve/problem.hpp>
#include <polykos/solve/solver.hpp>

namespace pk::solve::detail {

/// Lays out `/<group>/x` as n or n x k, with a stack's size in front, and NaN where there is no
/// finite solution. If any part of it has not converged, `/<group>/unconverged` has the residual of
/// each of a stack's members, or else of each column, and 0 for those that have.
class SolutionFile {
 public:
  /// All ranks make it together. Only rank 0 has a writer, and without one nothing is written.
  SolutionFile(const Group& group, io::Writer* writer, const Sources& sources)
      : writer_(writer), shared_(group, writer), sources_(sources) {}

  bool is_shared() const { return shared_.is_shared(); }

  /// For rank 0, as is `reserve`. Neither keeps a solution that has no finite answer.
  void write(Index task, const Solution& solution);
  /// For a solution with so many rows, whose x is elsewhere: the offset for that, or -1.
  Index reserve(Index task, const Solution& solution, Index rows);
  /// For any rank.
  void write_at(Index offset, const Solution& solution) const;

  /// Completes the stacks. All ranks call it together.
  void finish(const std::vector<Outcome>& outcomes);

 private:
  struct OpenStack {
    Index offset = 0;
    Index values_per_member = 0;
    std::vector<bool> is_written;

    Index offset_of(Index member) const {
      return offset + member * values_per_member * Index{sizeof(double)};
    }
  };

  bool keeps(const Solution& solution) const;
  Index reserve_member(Index task, std::vector<Index> shape);
  void write_unconverged(Index task, const Solution& solution);
  void write_unconverged(Index task, const std::vector<double>& residuals);

  io::Writer* writer_;
  io::SharedOutput shared_;
  const Sources& sources_;
  /// By the task of the first member.
  std::map<Index, OpenStack> stacks_;
};

}  // namespace pk::solve::detail
