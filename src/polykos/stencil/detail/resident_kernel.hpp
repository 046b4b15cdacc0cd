#pragma once

#include <polykos/stencil/detail/patch.hpp>

namespace pk::detail {

/// Several steps in one pass, for small cells in 2-D. A block's tile stays in its lanes' registers,
/// and between steps only the rims of their patches go through shared memory.
template <class Problem, class Tiles>
class ResidentTile {
  using Tile = PatchedTile<Problem, Tiles>;
  using Cell = typename Problem::Cell;
  static_assert(Problem::rank == 2);

 public:
  static constexpr int threads = Tile::threads;
  static constexpr int blocks = Tiles::shape().blocks;

  POLYKOS_FUNCTION static void run(const Problem& problem, int number) {
    PhasedBlock<Lane, threads> block(problem.pass.shared_bytes);
    const Tile tile(problem, number, block.shared());
    block.run([&](Lane& lane, int lane_number) { load(tile, lane, lane_number); });
    block.run([&](Lane& lane, int /*number*/) {
      if (!lane.at.computes) return;
      Tile::for_each_cell(
          [&](PatchCell cell) { tile.get(place_of(lane, cell), lane.values[cell.number]); });
    });
    POLYKOS_UNROLL(1)
    for (int step = 0; step < tile.pass.depth; ++step) {
      block.run([&](Lane& lane, int /*number*/) {
        if (lane.at.computes) compute(tile, lane, step);
      });
      block.run([&](const Lane& lane, int /*number*/) {
        if (lane.at.computes) publish(tile, lane, step);
      });
    }
    block.run([&](Lane& lane, int lane_number) { store(tile, lane, lane_number); });
    tile.report(block);
  }

 private:
  struct Lane {
    typename Tile::Position at;
    /// Of the patch's corner in shared memory.
    int place;
    unsigned kept;
    Cell values[Tile::cells];
    Findings found;
  };

  POLYKOS_FUNCTION static constexpr TileLayout layout() { return Tile::layout(); }

  POLYKOS_FUNCTION static int place_of(const Lane& lane, PatchCell cell) {
    return lane.place + cell.k * layout().row + cell.i * layout().run;
  }
  POLYKOS_FUNCTION static int moved_place_of(const Lane& lane, PatchCell cell) {
    return lane.place + cell.k * layout().row + Tile::moved_offset(lane.at, cell.i);
  }

  POLYKOS_FUNCTION static void load(const Tile& tile, Lane& lane, int number) {
    tile.locate(lane.at, number);
    const int z = tile.origin[2] + lane.at.z;
    if (!POLYKOS_ON_GPU && z >= tile.needed(2, -1).end) lane.at.moves = lane.at.computes = false;
    lane.place = lane.at.z * layout().row + lane.at.column;
    lane.kept = lane.at.kept | ~Tile::layers_in(tile.pass.axes[2].updated, z);
    lane.found = {};
    if (!lane.at.moves) return;
    tile.fetch(lane.at, z, lane.values);
    Tile::for_each_cell([&](PatchCell cell) {
      tile.put(typename Problem::All{}, moved_place_of(lane, cell), lane.values[cell.number]);
    });
    // The outermost windows reach the margins, and the gap after each run.
    constexpr int size = layout().batch * layout().row;
    constexpr int gap = layout().run - Tile::lanes_x;
    tile.fill(-layout().margin, 0, lane.values[0], number);
    tile.fill(size, size + layout().margin, lane.values[0], number);
    for (int run = number; POLYKOS_ON_GPU && run < size / layout().run; run += threads) {
      tile.put(typename Problem::All{}, run * layout().run + Tile::lanes_x, lane.values[0]);
      tile.put(typename Problem::All{}, run * layout().run + Tile::lanes_x + gap - 1,
               lane.values[0]);
    }
    static_assert(gap > 0 && Problem::radius <= Tile::patch_x);
  }

  POLYKOS_FUNCTION static void compute(const Tile& tile, Lane& lane, int step) {
    tile.template update<0>(
        lane.at, tile.origin[2] + lane.at.z, step, lane.kept, lane.values, lane.found,
        [&](PatchCell cell) { return place_of(lane, cell); },
        [&](auto tag, PatchCell cell, const WindowFrame& frame) {
          using Kind = WindowAxis::Kind;
          return tile.problem.window(tag, tile.cells_of(tag) + lane.place + cell.k * layout().row,
                                     {Kind::interleaved, layout().run, Tile::patch_x, 0, cell.i},
                                     {}, {Kind::plain, layout().row}, frame);
        });
  }

  POLYKOS_FUNCTION static void publish(const Tile& tile, const Lane& lane, int step) {
    const auto put_cells = [&](bool on_rim) {
      Tile::for_each_cell([&](PatchCell cell) {
        const int inset = lesser(lesser(cell.i, Tile::patch_x - 1 - cell.i),
                                 lesser(cell.k, Tile::patch_z - 1 - cell.k));
        if ((inset < Problem::radius) != on_rim) return;
        tile.put(typename Problem::Changing{}, place_of(lane, cell), lane.values[cell.number]);
      });
    };
    put_cells(true);
    // The others are read only to be stored, or to be compared with the next step.
    if (step + 1 >= tile.pass.first_full_look) put_cells(false);
  }

  POLYKOS_FUNCTION static void store(const Tile& tile, Lane& lane, int number) {
    if (!lane.at.moves) return;
    // Again, so that no register holds the sources during the steps.
    tile.locate(lane.at, computed_once(number));
    tile.store(lane.at, tile.origin[2] + lane.at.z, [&](PatchCell cell) {
      Cell result;
      tile.get(moved_place_of(lane, cell), result);
      return result;
    });
  }
};

}  // namespace pk::detail
