#pragma once

#include <polykos/backend/detail/load.hpp>
#include <polykos/stencil/detail/rule.hpp>

// Several steps in one pass. A block walks its tile along the slowest axis, a batch of planes at a
// time, and each step follows a few planes behind the one before. They share one ring of planes in
// shared memory, where a step's results replace the planes that it no longer needs. Tiles overlap
// by the radius for each step, so blocks need nothing from each other.
//
// The steps are a loop that is never unrolled, and patches start at multiples of their size in the
// whole field. So a cell meets the same compiled copy of the rule at any depth and on any split.
namespace pk::detail {

/// `Tiles::shape()` is a TileShape.
template <class Problem, class Tiles>
class FusedTile {
  using Cell = typename Problem::Cell;
  static constexpr int radius = Problem::radius;
  static constexpr int patch_x = Tiles::shape().patch[0];
  static constexpr int patch_y = Tiles::shape().patch[1];
  static constexpr int patch_z = Tiles::shape().patch[2];
  static constexpr int lanes_x = Tiles::shape().lanes[0];
  static constexpr int lanes_y = Tiles::shape().lanes[1];
  static constexpr int layer = patch_x * patch_y;
  static constexpr unsigned all_cells = ~0U >> (32 - layer * patch_z);
  static_assert(layer * patch_z <= 32 && layer < 32, "a mask has one bit for each cell of a patch");
  /// Where a patch is one cell wide, a lane stores the cells that it has computed.
  static constexpr bool stores_own = patch_x == 1;

 public:
  static constexpr int threads = Tiles::shape().threads();
  static constexpr int blocks = Tiles::shape().blocks;

  POLYKOS_FUNCTION static void run(const Problem& problem, int block) {
    FusedTile(problem, block).walk();
  }

 private:
  struct Lane {
    /// The patch's corner within the tile and the batch, and the lane's first column to move.
    int x, y, z, column;
    /// Where in the fields the cells are that it moves.
    int source_x[patch_x], source_y[patch_y];
    /// Masks of the cells that it stores, and of the patch's that are the tile's to write and that
    /// keep their values. They leave the slowest axis out.
    unsigned stored, written, kept;
    /// Only the host leaves out lanes that lie beyond a narrow field.
    bool moves, computes;
    /// Where the patch's corner is in the first plane of its windows. Its results go there.
    int place;
    Cell fetched[patch_z][patch_y][patch_x];
    Cell next[patch_z][patch_y][patch_x];
    Findings found;
  };

  POLYKOS_FUNCTION static constexpr RingLayout layout() {
    return {Tiles::shape(), Problem::rank, radius, Problem::bytes_before(1)};
  }

  POLYKOS_FUNCTION FusedTile(const Problem& problem, int block)
      : problem_(problem), pass_(problem.pass), block_(pass_.shared_bytes),
 size_(computed_once(layout().slots(pass_.depth) * layout().plane)) {
    POLYKOS_UNROLL()
    for (int axis = 0; axis < 3; ++axis) {
      if (axis == 1 && Problem::rank == 2) continue;
      const int tile = pass_.tile_of(block, axis);
      origin_[axis] = pass_.axes[axis].origin_of(tile);
      written_[axis] = pass_.axes[axis].written_by(tile);
    }
  }

  POLYKOS_FUNCTION void walk() {
    block_.run([&](Lane& lane, int number) { begin(lane, number); });
    POLYKOS_UNROLL(1)
    for (int head = origin_[2], head_place = 0;; head += layout().batch) {
      const int tail = head - pass_.depth * layout().lag;
      const bool is_done = tail >= written_[2].end;
      block_.run([&](Lane& lane, int /*number*/) {
        lane.place = planes_after(head_place + lane.y * layout().row + lane.column, lane.z);
        if (!lane.moves) return;
        store(lane, tail - layout().batch);
        if (is_done) return;
        deposit(lane);
        fetch(lane, head + layout().batch);
      });
      if (is_done) break;
      POLYKOS_UNROLL(1)
      for (int step = 0; step < pass_.depth; ++step) take_step(head, step);
      head_place = planes_after(head_place, layout().batch);
    }
    if (pass_.findings != nullptr) report();
  }

  POLYKOS_FUNCTION void begin(Lane& lane, int number) {
    lane.column = number % lanes_x;
    lane.x = lane.column * patch_x;
    lane.y = number / lanes_x % lanes_y * patch_y;
    lane.z = number / (lanes_x * lanes_y) * patch_z;
    lane.stored = lane.written = lane.kept = 0;
    for_each_cell([&](int i, int j, int k) {
      const PassAxis* axes = pass_.axes;
      const int moved_x = origin_[0] + lane.column + i * lanes_x;
      const int x = origin_[0] + lane.x + i;
      const int y = origin_[1] + lane.y + j;
      lane.source_x[i] = axes[0].source_of(moved_x, axes[0].read);
      lane.source_y[j] = axes[1].source_of(y, axes[1].read);
      if (written_[0].has(moved_x) && written_[1].has(y)) lane.stored |= bit_of(i, j, k);
      if (written_[0].has(x) && written_[1].has(y)) lane.written |= bit_of(i, j, k);
      if (!axes[0].updated.has(x) || !axes[1].updated.has(y)) lane.kept |= bit_of(i, j, k);
    });
    const CellSpan columns = needed(0, -1);
    const bool has_rows = needed(1, -1).meets(origin_[1] + lane.y, patch_y);
    lane.moves = POLYKOS_ON_GPU || (has_rows && origin_[0] + lane.column < columns.end);
    lane.computes = POLYKOS_ON_GPU || (has_rows && origin_[0] + lane.x < columns.end);
    lane.found = {};
    if (lane.moves) fetch(lane, origin_[2]);
    if (number == 0) *shared_findings() = {};
    if (!POLYKOS_ON_GPU) return;
    // A GPU computes whole patches, so even a cell that nothing needs must see plausible values.
    Problem::for_each(typename Problem::All{}, [&](auto tag) {
      for (int cell = number; cell < layout().cells(pass_.depth); cell += threads) {
        ring(tag)[cell - layout().margin] = part<decltype(tag)::which>(lane.fetched[0][0][0]);
      }
    });
  }

  /// The loads stay in flight while the batch before is computed.
  POLYKOS_FUNCTION void fetch(Lane& lane, int head) const {
    const CellSpan planes = needed(2, -1);
    int source_z[patch_z];
    POLYKOS_UNROLL()
    for (int k = 0; k < patch_z; ++k) source_z[k] = pass_.axes[2].source_of(head + lane.z + k, planes);
    for_each_cell([&](int i, int j, int k) {
      Problem::for_each(typename Problem::All{}, [&](auto tag) {
        constexpr int which = decltype(tag)::which;
        part<which>(lane.fetched[k][j][i]) = load_read_only(problem_.element_at(
            tag, problem_.fields[which].from, lane.source_x[i], lane.source_y[j], source_z[k]));
      });
    });
  }

  POLYKOS_FUNCTION void deposit(const Lane& lane) {
    for_each_cell([&](int i, int j, int k) {
      Problem::for_each(typename Problem::All{}, [&](auto tag) {
        ring(tag)[moved_place(lane, i, j, k)] = part<decltype(tag)::which>(lane.fetched[k][j][i]);
      });
    });
  }

  /// A batch's results lie in the slots that the next batch is about to take.
  POLYKOS_FUNCTION void store(Lane& lane, int tail) {
    const unsigned stored = lane.stored & layers_in(written_[2], tail + lane.z);
    if (stored == 0) return;
    for_each_cell([&](int i, int j, int k) {
      Cell& cell = lane.next[k][j][i];
      if constexpr (!stores_own) {
        Problem::for_each(typename Problem::Changing{}, [&](auto tag) {
          part<decltype(tag)::which>(cell) = ring(tag)[moved_place(lane, i, j, k)];
        });
      }
      problem_.store(cell, lane.source_x[i], lane.source_y[j], tail + lane.z + k,
                     (stored & bit_of(i, j, k)) != 0);
    });
  }

  POLYKOS_FUNCTION void take_step(int head, int step) {
    const int first = head - (step + 1) * layout().lag;
    const bool is_needed = needed(2, step).meets(first, layout().batch);
    block_.run([&](Lane& lane, int /*number*/) {
      lane.place = around_ring(lane.place + (size_ - layout().kept * layout().plane), size_);
      if (is_needed && lane.computes) compute(lane, first + lane.z, step);
    });
    if (!is_needed || (stores_own && step == pass_.depth - 1)) return;
    block_.run([&](const Lane& lane, int /*number*/) {
      if (!lane.computes) return;
      for_each_cell([&](int i, int j, int k) {
        Problem::for_each(typename Problem::Changing{}, [&](auto tag) {
          ring(tag)[row_place(lane, j, k) + i * layout().run] =
              part<decltype(tag)::which>(lane.next[k][j][i]);
        });
      });
    });
  }

  POLYKOS_FUNCTION void compute(Lane& lane, int z, int step) {
    const int x = origin_[0] + lane.x;
    const int y = origin_[1] + lane.y;
    // Coefficients stay in their slots, while each step moves the other fields back by the radius.
    const int coefficient_place = planes_after(lane.place, step * radius);
    const auto windows = [&](int i, int j, int k) {
      return [&, i, j, k](auto tag) {
        using Kind = WindowAxis::Kind;
        constexpr int which = decltype(tag)::which;
        return pk::Window<typename decltype(tag)::Element, Problem::rank>(
            ring(tag) + j * layout().row,
            {Kind::interleaved, layout().run, patch_x, 0, i}, {Kind::plain, layout().row},
            {Kind::ring, layout().plane, size_,
             which < Problem::changing ? lane.place : coefficient_place, radius + k},
            problem_.frame_at(x + i, y + j, z + k), problem_.fields[which].site);
      };
    };
    const unsigned kept = lane.kept | ~layers_in(pass_.axes[2].updated, z);
    for_each_cell([&](int i, int j, int k) {
#if POLYKOS_CHECKS_INDICES
      // What a rule does in a cell that nothing needs is no fault of its own.
      if (!needed(0, step).has(x + i) || !needed(1, step).has(y + j) ||
          !needed(2, step).has(z + k) || (kept & bit_of(i, j, k)) != 0) {
        return;
      }
#endif
      problem_.apply(windows(i, j, k), lane.next[k][j][i]);
    });
    if ((kept & all_cells) != 0) {
      for_each_cell([&](int i, int j, int k) {
        if ((kept & bit_of(i, j, k)) != 0) Problem::keep(windows(i, j, k), lane.next[k][j][i]);
      });
    }
    if (pass_.findings == nullptr) return;
    const unsigned measured = lane.written & layers_in(written_[2], z) & ~kept;
    if (measured == 0) return;
    // One change beyond the tolerance answers for a step, and a quick look rules out most patches.
    bool may_tell = pass_.finds_largest && step == pass_.depth - 1;
    if (pass_.finds_unsettled && (lane.found.unsettled >> step & 1) == 0) {
      for_each_cell([&](int i, int j, int k) {
        Problem::for_each_change(windows(i, j, k), lane.next[k][j][i],
                                 [&](double change) { may_tell |= !(change <= pass_.tolerance); });
      });
    }
    if (!may_tell) return;
    for_each_cell([&](int i, int j, int k) {
      if ((measured & bit_of(i, j, k)) == 0) return;
      problem_.note_change(windows(i, j, k), lane.next[k][j][i], step, lane.found);
    });
  }

  POLYKOS_FUNCTION void report() {
    block_.run([&](const Lane& lane, int /*number*/) { join_findings(shared_findings(), lane.found); });
    block_.run([&](const Lane& /*lane*/, int number) {
      if (number == 0) join_findings(pass_.findings, *shared_findings());
    });
  }

  template <class Visit>
  POLYKOS_FUNCTION static void for_each_cell(const Visit& visit) {
    POLYKOS_UNROLL()
    for (int cell = 0; cell < patch_x * patch_y * patch_z; ++cell) {
      visit(cell % patch_x, cell / patch_x % patch_y, cell / (patch_x * patch_y));
    }
  }

  /// The cells that a step must get right. Step -1 is the input.
  POLYKOS_FUNCTION CellSpan needed(int axis, int step) const {
    return written_[axis].widened((pass_.depth - 1 - step) * radius, pass_.axes[axis].read);
  }

  POLYKOS_FUNCTION static constexpr unsigned bit_of(int i, int j, int k) {
    return 1U << (k * layer + j * patch_x + i);
  }
  /// The mask of those cells of a patch, whose first plane is `z`, that lie in these planes.
  POLYKOS_FUNCTION static unsigned layers_in(CellSpan planes, int z) {
    unsigned mask = 0;
    POLYKOS_UNROLL()
    for (int k = 0; k < patch_z; ++k) mask |= planes.has(z + k) ? ((1U << layer) - 1) << k * layer : 0;
    return mask;
  }

  POLYKOS_FUNCTION int planes_after(int place, int planes) const {
    return around_ring(place + planes * layout().plane, size_);
  }
  POLYKOS_FUNCTION int row_place(const Lane& lane, int j, int k) const {
    return (k == 0 ? lane.place : planes_after(lane.place, k)) + j * layout().row;
  }
  /// Lanes move neighbouring cells, so that their loads and stores coalesce.
  POLYKOS_FUNCTION int moved_place(const Lane& lane, int i, int j, int k) const {
    static_assert(lanes_x % patch_x == 0);
    return row_place(lane, j, k) + lane.column % patch_x * layout().run + lane.column / patch_x - lane.column +
           i * (lanes_x / patch_x);
  }

  template <int Which, class T>
  POLYKOS_FUNCTION T* ring(FieldTag<Which, T> /*field*/) {
    const int before = layout().cells(pass_.depth) * Problem::bytes_before(Which);
    return reinterpret_cast<T*>(block_.shared() + before) + layout().margin;
  }
  POLYKOS_FUNCTION Findings* shared_findings() {
    return reinterpret_cast<Findings*>(block_.shared() + pass_.shared_bytes - sizeof(Findings));
  }

  const Problem& problem_;
  const Pass& pass_;
  PhasedBlock<Lane, threads> block_;
  /// Of a ring, in elements.
  int size_;
  int origin_[3] = {};
  CellSpan written_[3];
};

}  // namespace pk::detail
