#pragma once

#include <polykos/stencil/detail/rule.hpp>

namespace pk::detail {

/// One step straight from the fields, for windows so large that fusing loses. Each lane walks along
/// the slowest axis, with one compiled copy of the rule.
template <class Problem, bool IsPeriodic>
class SingleStep {
 public:
  static constexpr TileShape shape() {
    return {{1, 1, 1}, {lanes_x, threads / lanes_x, 1}, blocks};
  }
  static constexpr int threads = 256;
  static constexpr int blocks = 1;

  POLYKOS_FUNCTION static void run(const Problem& problem, int block) {
    const Pass& pass = problem.pass;
    const CellSpan columns = pass.axes[0].written_by(pass.tile_of(block, 0));
    const CellSpan rows = pass.axes[1].written_by(pass.tile_of(block, 1));
    const CellSpan planes = pass.axes[2].written_by(pass.tile_of(block, 2));
    PhasedBlock<Findings, threads>(0).run([&](Findings& found, int lane) {
      const int x = columns.begin + lane % lanes_x;
      const int y = rows.begin + lane / lanes_x;
      if (x >= columns.end || y >= rows.end) return;
      POLYKOS_UNROLL(1)
      for (int z = planes.begin; z < planes.end; ++z) update(problem, x, y, z, found);
      if (pass.findings == nullptr) return;
      // Nearly all lanes would set the same bit.
      found.unsettled &= ~atomic_bits(&pass.findings->unsettled);
      join_findings(pass.findings, found);
    });
  }

 private:
  static constexpr int lanes_x = Problem::rank == 2 ? threads : 32;

  POLYKOS_FUNCTION static WindowAxis axis_at(const PassAxis& axis, int cell, Index stride) {
    if (!IsPeriodic) return {WindowAxis::Kind::plain, stride};
    // Where there is a halo, the cell counts as the middle of an axis that its window just fills.
    return {WindowAxis::Kind::periodic, stride, axis.wraps ? axis.extent : 2 * Problem::radius + 1,
            axis.wraps ? cell : Problem::radius};
  }

  POLYKOS_FLATTEN POLYKOS_FUNCTION static void update(const Problem& problem, int x, int y, int z,
                                                      Findings& found) {
    const auto window_of = [&](auto tag) {
      constexpr int which = decltype(tag)::which;
      const PassField& field = problem.fields[which];
      const PassAxis* axes = problem.pass.axes;
      return problem.window(tag, problem.element_at(tag, field.from, x, y, z),
                            axis_at(axes[0], x, 1), axis_at(axes[1], y, field.row_stride),
                            axis_at(axes[2], z, field.plane_stride), problem.frame_at(x, y, z));
    };
    typename Problem::Cell next;
    if (problem.keeps(x, y, z)) {
      Problem::keep(window_of, next);
    } else {
      problem.apply(window_of, next);
      if (problem.pass.findings != nullptr) {
        typename Problem::Cell old;
        Problem::keep(window_of, old);
        problem.note_change(Problem::change_of(old, next), 0, found);
      }
    }
    problem.store(next, x, y, z);
  }
};

}  // namespace pk::detail
