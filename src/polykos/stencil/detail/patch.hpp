#pragma once

#include <polykos/backend/detail/load.hpp>
#include <polykos/stencil/detail/rule.hpp>

// What the two fused kernels share. Their tiles overlap by the radius for each step, so blocks need
// nothing from each other. A lane computes a patch of cells, each with its own compiled copy of the
// rule. The steps are a loop that is never unrolled, and patches start at multiples of their size
// in the whole field. So a cell meets the same copy at any depth and on any split.
namespace pk::detail {

/// A cell's place in its patch.
struct PatchCell {
  int i, j, k;
  int number;

  POLYKOS_FUNCTION bool is_in(unsigned mask) const { return (mask & 1U << number) != 0; }
};

/// One block's tile. `Tiles::shape()` is a TileShape.
template <class Problem, class Tiles>
struct PatchedTile {
  using Cell = typename Problem::Cell;
  static constexpr int patch_x = Tiles::shape().patch[0];
  static constexpr int patch_y = Tiles::shape().patch[1];
  static constexpr int patch_z = Tiles::shape().patch[2];
  static constexpr int lanes_x = Tiles::shape().lanes[0];
  static constexpr int lanes_y = Tiles::shape().lanes[1];
  static constexpr int threads = Tiles::shape().threads();
  static constexpr int layer = patch_x * patch_y;
  static constexpr int cells = layer * patch_z;
  static_assert(cells <= 32 && layer < 32, "a mask has one bit for each cell of a patch");
  static constexpr unsigned all_cells = ~0U >> (32 - cells);
  static constexpr unsigned first_of_each_layer = all_cells / ((1U << layer) - 1);
  static_assert(lanes_x % patch_x == 0);

  /// Lanes move other cells than they compute: neighbouring ones, so that their loads coalesce.
  struct Position {
    /// The patch's corner within the tile, and the first column that the lane moves.
    int x, y, z, column;
    /// Where in the fields the cells are that it moves.
    int source_x[patch_x], source_y[patch_y];
    /// Masks of the cells that it stores, and of the patch's that are the tile's to write and that
    /// keep their values. They leave the slowest axis out.
    unsigned stored, written, kept;
    /// Only the host leaves out lanes that lie beyond a narrow field.
    bool moves, computes;
  };

  POLYKOS_FUNCTION static constexpr TileLayout layout() {
    return {Tiles::shape(), Problem::rank, Problem::radius, Problem::bytes_before(1)};
  }

  POLYKOS_FUNCTION PatchedTile(const Problem& given, int block, std::byte* memory)
      : problem(given), pass(given.pass), shared(memory) {
    POLYKOS_UNROLL()
    for (int axis = 0; axis < 3; ++axis) {
      if (axis == 1 && Problem::rank == 2) continue;
      const int tile = pass.tile_of(block, axis);
      origin[axis] = pass.axes[axis].origin_of(tile);
      written[axis] = pass.axes[axis].written_by(tile);
    }
  }

  /// Written out, so that nvcc knows the cell when it decides whether to unroll a rule's own loops.
  template <class Visit, int... Number>
  POLYKOS_FUNCTION static void for_each_cell(const Visit& visit,
                                             std::integer_sequence<int, Number...> /*all*/) {
    (visit(PatchCell{Number % patch_x, Number / patch_x % patch_y, Number / layer, Number}), ...);
  }
  template <class Visit>
  POLYKOS_FUNCTION static void for_each_cell(const Visit& visit) {
    POLYKOS_UNROLL()
    for (int number = 0; number < cells; ++number) {
      visit(PatchCell{number % patch_x, number / patch_x % patch_y, number / layer, number});
    }
  }

  /// The cells that a step must get right. Step -1 is the input.
  POLYKOS_FUNCTION CellSpan needed(int axis, int step) const {
    return written[axis].widened((pass.depth - 1 - step) * Problem::radius, pass.axes[axis].read);
  }

  /// The mask of those cells of a patch, whose first plane is `z`, that lie in these planes.
  POLYKOS_FUNCTION static unsigned layers_in(CellSpan planes, int z) {
    unsigned mask = 0;
    POLYKOS_UNROLL()
    for (int k = 0; k < patch_z; ++k) {
      mask |= planes.has(z + k) ? ((1U << layer) - 1) << k * layer : 0;
    }
    return mask;
  }

  POLYKOS_FUNCTION void locate(Position& at, int lane) const {
    at.column = lane % lanes_x;
    at.x = at.column * patch_x;
    at.y = lane / lanes_x % lanes_y * patch_y;
    at.z = lane / (lanes_x * lanes_y) * patch_z;
    at.stored = at.written = at.kept = 0;
    for_each_cell([&](PatchCell cell) {
      if (cell.k > 0) return;
      const PassAxis* axes = pass.axes;
      const int moved_x = origin[0] + at.column + cell.i * lanes_x;
      const int x = origin[0] + at.x + cell.i;
      const int y = origin[1] + at.y + cell.j;
      const unsigned bit = first_of_each_layer << cell.number;
      if (written[0].has(moved_x) && written[1].has(y)) at.stored |= bit;
      if (written[0].has(x) && written[1].has(y)) at.written |= bit;
      if (!axes[0].updated.has(x) || (Problem::rank == 3 && !axes[1].updated.has(y)))
        at.kept |= bit;
    });
    pass.axes[0].find_sources(origin[0] + at.column, lanes_x, pass.axes[0].read, at.source_x);
    if (Problem::rank == 2)
      at.source_y[0] = 0;
    else
      pass.axes[1].find_sources(origin[1] + at.y, 1, pass.axes[1].read, at.source_y);
    const bool has_rows = needed(1, -1).meets(origin[1] + at.y, patch_y);
    at.moves = POLYKOS_ON_GPU || (has_rows && origin[0] + at.column < needed(0, -1).end);
    at.computes = POLYKOS_ON_GPU || (has_rows && origin[0] + at.x < needed(0, -1).end);
  }

  /// How far a cell that the lane moves lies from its patch's corner, along a row of shared memory.
  POLYKOS_FUNCTION static int moved_offset(const Position& at, int i) {
    return at.column % patch_x * layout().run + at.column / patch_x - at.column +
           i * (lanes_x / patch_x);
  }

  /// A field's cells in shared memory.
  template <int Which, class T>
  POLYKOS_FUNCTION T* cells_of(FieldTag<Which, T> /*field*/) const {
    const int before = layout().cells(pass.depth) * Problem::bytes_before(Which);
    return reinterpret_cast<T*>(shared + before) + layout().margin;
  }

  /// A GPU computes whole patches, so even a cell that nothing needs must see plausible values.
  POLYKOS_FUNCTION void fill(int begin, int end, const Cell& cell, int lane) const {
    POLYKOS_UNROLL(1)
    for (int place = begin + lane; place < (POLYKOS_ON_GPU ? end : begin); place += threads) {
      put(typename Problem::All{}, place, cell);
    }
  }

  template <class Fields>
  POLYKOS_FUNCTION void put(Fields fields, int place, const Cell& cell) const {
    Problem::for_each(fields,
                      [&](auto tag) { cells_of(tag)[place] = part<decltype(tag)::which>(cell); });
  }
  POLYKOS_FUNCTION void get(int place, Cell& cell) const {
    Problem::for_each(typename Problem::Changing{},
                      [&](auto tag) { part<decltype(tag)::which>(cell) = cells_of(tag)[place]; });
  }

  /// Loads the cells that the lane moves, from plane `z` on.
  POLYKOS_FUNCTION void fetch(const Position& at, int z, Cell (&into)[cells]) const {
    int source_z[patch_z];
    pass.axes[2].find_sources(z, 1, needed(2, -1), source_z);
    for_each_cell([&](PatchCell cell) {
      Problem::for_each(typename Problem::All{}, [&](auto tag) {
        constexpr int which = decltype(tag)::which;
        part<which>(into[cell.number]) =
            load_read_only(problem.element_at(tag, problem.fields[which].from, at.source_x[cell.i],
                                              at.source_y[cell.j], source_z[cell.k]));
      });
    });
  }

  /// Stores those of them that are the tile's to write. `cell_of` gives each.
  template <class CellOf>
  POLYKOS_FUNCTION void store(const Position& at, int z, const CellOf& cell_of) const {
    const unsigned stored = at.stored & layers_in(written[2], z);
    if (stored == 0) return;
    for_each_cell([&](PatchCell cell) {
      problem.store(cell_of(cell), at.source_x[cell.i], at.source_y[cell.j], z + cell.k,
                    cell.is_in(stored));
    });
  }

  /// One step of the patch whose first plane is `z`. `values` holds the patch that lies `ahead`
  /// planes further on, which spares its windows those loads, and gets the results.
  /// `window_of(tag, cell, frame)` makes a window on shared memory, with its centre at
  /// `place_of(cell)`.
  template <int Ahead, class PlaceOf, class WindowOf>
  POLYKOS_FLATTEN POLYKOS_FUNCTION void update(const Position& at, int z, int step, unsigned kept,
                                               Cell (&values)[cells], Findings& found,
                                               const PlaceOf& place_of,
                                               const WindowOf& window_of) const {
    const int x = origin[0] + at.x;
    const int y = origin[1] + at.y;
    // A copy, so that a rule with offsets that vary sends nothing else to local memory.
    Cell held[cells];
    for_each_cell([&](PatchCell cell) { held[cell.number] = values[cell.number]; });
    const auto windows = [&](PatchCell cell) {
      return [&, cell](auto tag) {
        constexpr int which = decltype(tag)::which;
        WindowFrame frame = problem.frame_at(x + cell.i, y + cell.j, z + cell.k);
        frame.copy = cell.number;
        if constexpr (Ahead >= 0 && which < Problem::changing) {
          frame.held = {&part<which>(held[0]),
                        sizeof(Cell),
                        {patch_x, patch_y, patch_z},
                        {cell.i, cell.j, cell.k - Ahead}};
        }
        return window_of(tag, cell, frame);
      };
    };
#if POLYKOS_CHECKS_INDICES
    // What a rule does in a cell that nothing needs is no fault of its own.
    const CellSpan columns = needed(0, step);
    const CellSpan rows = needed(1, step);
    const unsigned wanted = layers_in(needed(2, step), z) & ~kept;
    for_each_cell([&](PatchCell cell) {
      if (!cell.is_in(wanted) || !columns.has(x + cell.i) || !rows.has(y + cell.j)) return;
      problem.apply(windows(cell), values[cell.number]);
    });
#else
    for_each_cell([&](PatchCell cell) { problem.apply(windows(cell), values[cell.number]); },
                  std::make_integer_sequence<int, cells>{});
#endif
    if ((kept & all_cells) != 0) {
      for_each_cell([&](PatchCell cell) {
        if (cell.is_in(kept)) get(place_of(cell), values[cell.number]);
      });
    }
    if (pass.findings == nullptr) return;
    const unsigned measured = at.written & layers_in(written[2], z) & ~kept;
    AtomicWord largest = 0;
    const auto measure = [&](PatchCell cell) {
      Cell old;
      get(place_of(cell), old);
      const AtomicWord change = Problem::change_of(old, values[cell.number]);
      largest = greater(largest, cell.is_in(measured) ? change : 0);
    };
    if (step < pass.first_full_look) {
      measure({0, 0, 0, 0});
    } else {
      for_each_cell(measure);
    }
    problem.note_change(largest, step, found);
  }

  /// Joins the lanes' findings in shared memory, which the tile no longer needs.
  template <class Block>
  POLYKOS_FUNCTION void report(Block& block) const {
    if (pass.findings == nullptr) return;
    auto* joined = reinterpret_cast<Findings*>(shared);
    block.run([&](const auto& /*lane*/, int number) {
      if (number == 0) *joined = {};
    });
    block.run([&](const auto& lane, int /*number*/) { join_findings(joined, lane.found); });
    block.run([&](const auto& /*lane*/, int number) {
      if (number == 0) join_findings(pass.findings, *joined);
    });
  }

  const Problem& problem;
  const Pass& pass;
  std::byte* shared;
  int origin[3] = {};
  CellSpan written[3];
};

}  // namespace pk::detail
