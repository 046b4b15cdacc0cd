#pragma once

#include <polykos/stencil/detail/patch.hpp>

namespace pk::detail {

/// Several steps in one pass, for 3-D and for large cells. A block walks its tile along the slowest
/// axis, a batch of planes at a time, and each step follows a few planes behind the one before.
/// They share one ring of planes, where a step's results replace the planes that it no longer
/// needs.
template <class Problem, class Tiles>
class StreamingTile {
  using Tile = PatchedTile<Problem, Tiles>;
  using Cell = typename Problem::Cell;

 public:
  static constexpr int threads = Tile::threads;
  static constexpr int blocks = Tiles::shape().blocks;

  POLYKOS_FUNCTION static void run(const Problem& problem, int block) {
    StreamingTile(problem, block).walk();
  }

 private:
  /// Where a patch is one cell wide, a lane moves the cells that it computes.
  static constexpr bool moves_own = Tile::patch_x == 1;

  struct Lane {
    typename Tile::Position at;
    /// Where the patch's corner is in the first plane of its windows. Its results go there.
    int place;
    Cell fetched[Tile::cells];
    Cell values[Tile::cells];
    Findings found;
  };

  POLYKOS_FUNCTION static constexpr TileLayout layout() { return Tile::layout(); }

  POLYKOS_FUNCTION StreamingTile(const Problem& problem, int block)
      : block_(problem.pass.shared_bytes),
        tile_(problem, block, block_.shared()),
        depth_(problem.pass.depth),
        size_(computed_once(layout().slots(depth_) * layout().plane)) {}

  POLYKOS_FUNCTION void walk() {
    block_.run([&](Lane& lane, int number) {
      tile_.locate(lane.at, number);
      lane.found = {};
      if (lane.at.moves) tile_.fetch(lane.at, tile_.origin[2] + lane.at.z, lane.fetched);
      tile_.fill(-layout().margin, size_ + layout().margin, lane.fetched[0], number);
    });
    POLYKOS_UNROLL(1)
    for (int head = tile_.origin[2], head_place = 0;; head += layout().batch) {
      const int tail = head - depth_ * layout().lag;
      const bool is_done = tail >= tile_.written[2].end;
      block_.run([&](Lane& lane, int /*number*/) {
        lane.place =
            planes_after(head_place + lane.at.y * layout().row + lane.at.column, lane.at.z);
        if (!lane.at.moves) return;
        store(lane, tail - layout().batch);
        if (!is_done) deposit(lane);
      });
      if (is_done) break;
      // These loads stay in flight during the steps. Before the barrier, nvcc would wait for them.
      block_.run_apart([&](Lane& lane, int /*number*/) {
        if (lane.at.moves) tile_.fetch(lane.at, head + layout().batch + lane.at.z, lane.fetched);
      });
      POLYKOS_UNROLL(1)
      for (int step = 0; step < depth_; ++step) take_step(head, step);
      head_place = planes_after(head_place, layout().batch);
    }
    tile_.report(block_);
  }

  /// A batch's results lie in the slots that the next batch is about to take.
  POLYKOS_FUNCTION void store(const Lane& lane, int tail) const {
    tile_.store(lane.at, tail + lane.at.z, [&](PatchCell cell) {
      Cell result = lane.values[cell.number];
      if (!moves_own)
        tile_.get(row_place(lane, cell) + Tile::moved_offset(lane.at, cell.i), result);
      return result;
    });
  }

  POLYKOS_FUNCTION void deposit(Lane& lane) const {
    Tile::for_each_cell([&](PatchCell cell) {
      lane.values[cell.number] = lane.fetched[cell.number];
      tile_.put(typename Problem::All{},
                row_place(lane, cell) + Tile::moved_offset(lane.at, cell.i),
                lane.fetched[cell.number]);
    });
  }

  POLYKOS_FUNCTION void take_step(int head, int step) {
    const int first = head - (step + 1) * layout().lag;
    const bool is_needed = tile_.needed(2, step).meets(first, layout().batch);
    block_.run([&](Lane& lane, int /*number*/) {
      lane.place = around_ring(lane.place + (size_ - layout().kept * layout().plane), size_);
      if (is_needed && lane.at.computes) compute(lane, first + lane.at.z, step);
    });
    if (!is_needed || (moves_own && step == depth_ - 1)) return;
    block_.run([&](const Lane& lane, int /*number*/) {
      if (!lane.at.computes) return;
      Tile::for_each_cell([&](PatchCell cell) {
        tile_.put(typename Problem::Changing{}, row_place(lane, cell) + cell.i * layout().run,
                  lane.values[cell.number]);
      });
    });
  }

  POLYKOS_FUNCTION void compute(Lane& lane, int z, int step) const {
    // Coefficients stay in their slots, while each step moves the other fields back by the radius.
    const int coefficient_place = planes_after(lane.place, step * Problem::radius);
    const unsigned kept = lane.at.kept | ~Tile::layers_in(tile_.pass.axes[2].updated, z);
    tile_.template update<moves_own ? layout().lag : -1>(
        lane.at, z, step, kept, lane.values, lane.found,
        [&](PatchCell cell) {
          return planes_after(lane.place, Problem::radius + cell.k) + cell.j * layout().row +
                 cell.i * layout().run;
        },
        [&](auto tag, PatchCell cell, const WindowFrame& frame) {
          using Kind = WindowAxis::Kind;
          const int place =
              decltype(tag)::which < Problem::changing ? lane.place : coefficient_place;
          return tile_.problem.window(
              tag, tile_.cells_of(tag) + cell.j * layout().row,
              {Kind::interleaved, layout().run, Tile::patch_x, 0, cell.i},
              {Kind::plain, layout().row},
              {Kind::ring, layout().plane, size_, place, Problem::radius + cell.k}, frame);
        });
  }

  POLYKOS_FUNCTION int planes_after(int place, int planes) const {
    return around_ring(place + planes * layout().plane, size_);
  }
  POLYKOS_FUNCTION int row_place(const Lane& lane, PatchCell cell) const {
    return (cell.k == 0 ? lane.place : planes_after(lane.place, cell.k)) + cell.j * layout().row;
  }

  PhasedBlock<Lane, threads> block_;
  Tile tile_;
  int depth_;
  /// Of a ring, in elements.
  int size_;
};

}  // namespace pk::detail
