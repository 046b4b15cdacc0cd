#include <algorithm>
#include <limits>

#include <polykos/stencil/detail/tiles.hpp>

namespace pk::detail {
namespace {

int round_down(int cell, int multiple) { return cell - static_cast<int>(wrap(cell, multiple)); }

int count_of(int cells, int step) { return static_cast<int>(divide_up(std::max(cells, 1), step)); }

/// Tiles of `cells` that start with a patch. At a fixed end, one needs no apron.
void cut_overlapping(PassAxis& axis, int cells, int patch) {
  axis.first = round_down(axis.read.begin, patch);
  axis.step = round_down(cells - 2 * axis.apron, patch);
  axis.tiles = count_of(axis.read.end - axis.first - (cells - axis.step), axis.step);
}

void cut_apart(PassAxis& axis, int cells) {
  axis.first = axis.written.begin;
  axis.step = cells;
  axis.apron = 0;
  axis.tiles = count_of(axis.written.end - axis.first, cells);
}

/// Long walks waste the least on getting started, but the device should be full until the end.
int best_walk(const Pass& pass, const KernelShape& kernel, int resident) {
  constexpr int most_waves = 8;
  const PassAxis& slow = pass.axes[2];
  const Index columns = Index{pass.axes[0].tiles} * pass.axes[1].tiles;
  const int planes = slow.read.end - slow.read.begin - 2 * slow.apron;
  const TileLayout ring = kernel.layout();
  int best = 0;
  Index least = std::numeric_limits<Index>::max();
  for (int waves = 1; waves <= most_waves; ++waves) {
    const auto walks = static_cast<int>(std::max<Index>(Index{waves} * resident / columns, 1));
    const int patch = kernel.tile.patch[2];
    const int walk = count_of(count_of(planes + patch - 1, walks), patch) * patch;
    const Index cost = divide_up(columns * count_of(planes, walk), resident) *
                       (count_of(walk + pass.depth * ring.kept, ring.batch) + 1);
    if (cost >= least) continue;
    least = cost;
    best = walk;
  }
  return best;
}

}  // namespace

void cut_into_tiles(Pass& pass, const KernelShape& kernel, int resident) {
  constexpr int single_walk = 8;
  for (int number = 0; number < 3; ++number) {
    if (number == 1 && kernel.rank == 2) continue;
    PassAxis& axis = pass.axes[number];
    axis.apron = pass.depth * kernel.radius;
    axis.read = {axis.written.begin - axis.apron, axis.written.end + axis.apron};
    axis.updated = axis.read;
    if (axis.is_fixed) {
      axis.read = axis.read.widened(0, {0, axis.extent});
      axis.updated = {kernel.radius, axis.extent - kernel.radius};
    }
    if (kernel.is_fused) {
      const int cells = number < 2 || kernel.tile.is_resident
                            ? kernel.tile.cells(number)
                            : best_walk(pass, kernel, resident) + 2 * axis.apron;
      cut_overlapping(axis, cells, kernel.tile.patch[number]);
    } else {
      cut_apart(axis, number < 2 ? kernel.tile.cells(number) : single_walk);
    }
  }
  pass.blocks = pass.axes[0].tiles * pass.axes[1].tiles * pass.axes[2].tiles;
  pass.shared_bytes = kernel.shared_bytes(pass.depth);
}

}  // namespace pk::detail
