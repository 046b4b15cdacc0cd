#pragma once

#include <cstddef>

#include <polykos/backend/detail/atomics.hpp>
#include <polykos/stencil/detail/window_axis.hpp>

// A pass is one kernel, which reads each field once, takes some steps, and writes it once.
namespace pk::detail {

/// The cells [begin, end) of one axis. On a periodic one they may lie beyond its ends.
struct CellSpan {
  int begin = 0;
  int end = 1;

  POLYKOS_FUNCTION bool has(int cell) const {
    return static_cast<unsigned>(cell - begin) < static_cast<unsigned>(end - begin);
  }
  POLYKOS_FUNCTION bool meets(int first, int count) const {
    return CellSpan{begin - count + 1, end}.has(first);
  }
  POLYKOS_FUNCTION CellSpan widened(int cells, CellSpan limit) const {
    return {greater(begin - cells, limit.begin), lesser(end + cells, limit.end)};
  }
};

struct PassAxis {
  int extent = 1;
  bool is_fixed = false;
  /// Whether cells beyond the ends are read from the other end, rather than from a halo.
  bool wraps = false;
  CellSpan written;
  CellSpan read;
  /// The others are so near a fixed end that they keep their values.
  CellSpan updated;
  /// Tile t starts at `first + t * step`, and writes from `apron` cells further on.
  int first = 0;
  int step = 1;
  int apron = 0;
  int tiles = 1;

  POLYKOS_FUNCTION int origin_of(int tile) const { return first + tile * step; }
  POLYKOS_FUNCTION CellSpan written_by(int tile) const {
    return {tile == 0 ? written.begin : origin_of(tile) + apron,
            tile == tiles - 1 ? written.end : origin_of(tile + 1) + apron};
  }
  /// Where in memory some cells are. For one outside `limit`, it gives the nearest inside.
  template <int Count>
  POLYKOS_FUNCTION void find_sources(int cell, int gap, CellSpan limit,
                                     int (&sources)[Count]) const {
    POLYKOS_UNROLL()
    for (int k = 0; k < Count; ++k)
      sources[k] = greater(limit.begin, lesser(cell + k * gap, limit.end - 1));
    if (!wraps || (sources[0] >= 0 && sources[Count - 1] < extent)) return;
    POLYKOS_UNROLL()
    for (int k = 0; k < Count; ++k) sources[k] = (sources[k] % extent + extent) % extent;
  }
};

/// One field on one device. The pointers are where element 0 would be.
struct PassField {
  std::byte* from = nullptr;
  /// Null for coefficients.
  std::byte* to = nullptr;
  Index plane_stride = 0;
  int row_stride = 0;
  /// Names it in an IndexReport.
  int site = 0;
};

/// What a pass has found out about its steps.
struct Findings {
  /// Bit k is set if step k, counted from 0, changed an element by more than the tolerance.
  unsigned unsettled = 0;
  /// The bits of the last step's largest change, which order as the numbers do, with NaN on top.
  AtomicWord largest = 0;
};

struct Pass {
  PassAxis axes[3];
  int depth = 1;
  int blocks = 0;
  int shared_bytes = 0;
  /// From this step on, findings come from every cell. Before it, a sample may stand for all.
  int first_full_look = 1;
  /// As bits, like `Findings::largest`.
  AtomicWord tolerance = 0;
  Findings* findings = nullptr;
  IndexReport* report = nullptr;

  /// The block's tile along an axis.
  POLYKOS_FUNCTION int tile_of(int block, int axis) const {
    auto rest = static_cast<unsigned>(block);
    for (int faster = 0; faster < axis; ++faster) rest /= axes[faster].tiles;
    return static_cast<int>(axis == 2 ? rest : rest % axes[axis].tiles);
  }
};

/// How the lanes of a block cover a tile, along each axis.
struct TileShape {
  /// The cells of one lane, each with its own compiled copy of the rule.
  int patch[3] = {1, 1, 1};
  int lanes[3] = {1, 1, 1};
  /// How many blocks an SM should have registers for.
  int blocks = 1;
  /// The steps that are worth fusing, or 0 if there is no such tile.
  int depth = 1;
  /// Whether it stays in registers, rather than walk along the slowest axis.
  bool is_resident = false;

  POLYKOS_FUNCTION constexpr int cells(int axis) const { return patch[axis] * lanes[axis]; }
  POLYKOS_FUNCTION constexpr int threads() const { return lanes[0] * lanes[1] * lanes[2]; }
};

/// Where a tile's cells lie in shared memory, in elements. Each field has its own planes. A row
/// is dealt out to one run for each cell of a patch, so that lanes read neighbouring banks.
struct TileLayout {
  POLYKOS_FUNCTION constexpr TileLayout(const TileShape& shape, int rank, int radius, int element)
      : run(shape.lanes[0] + (shape.patch[0] > 1 ? greater(128 / element / shape.patch[0], 1) : 0)),
        row(run * shape.patch[0]),
        plane(row * shape.cells(1)),
        margin(((rank == 3 || shape.is_resident ? radius * row : 0) + radius + 63) / 64 * 64),
        batch(shape.cells(2)),
        lag((radius + shape.patch[2] - 1) / shape.patch[2] * shape.patch[2]),
        kept(shape.is_resident ? 0 : lag + radius) {}

  POLYKOS_FUNCTION constexpr int slots(int depth) const { return batch + depth * kept; }
  POLYKOS_FUNCTION constexpr int cells(int depth) const {
    return (slots(depth) * plane + 63) / 64 * 64 + 2 * margin;
  }

  int run;
  int row;
  int plane;
  /// Lies before and after the planes, for the windows of the outermost cells.
  int margin;
  /// The planes that a streaming step computes at a time,
  int batch;
  /// how far it is behind the step before, which is whole patches,
  int lag;
  /// and how many planes of that step it keeps for the next batch.
  int kept;
};

}  // namespace pk::detail
