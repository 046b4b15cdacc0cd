#include <algorithm>
#include <bit>
#include <limits>

#include <polykos/backend/detail/grid.hpp>
#include <polykos/support/error.hpp>

namespace pk::detail {
namespace {

constexpr int warp = 32;

int looped_axis(const GridWork& work) { return std::min(work.rank, 3) - 1; }

Index extent_along(const GridWork& work, int axis) {
  if (axis >= work.rank) return 1;
  Index extent = work.axes[axis].size();
  for (int further = 3; axis == 2 && further < work.rank; ++further) {
    extent *= work.axes[further].size();
  }
  return std::max<Index>(extent, 1);
}

Index count_blocks(const GridWork& work, const Block& block) {
  Index blocks = 1;
  for (int axis = 0; axis <= looped_axis(work); ++axis) {
    const int depth = axis == looped_axis(work) ? block.depth : 1;
    blocks *= divide_up(extent_along(work, axis), Index{block.threads[axis]} * depth);
  }
  return blocks;
}

/// At most `threads` threads, about `width` of them along axis 0.
Block fitted(const GridWork& work, int threads, int width, int depth) {
  if (work.is_anchored) depth = Block::anchored_depth;
  if (work.rank == 1) return {{work.is_anchored ? Block::anchored_width : threads, 1, 1}, depth};
  const Index columns = extent_along(work, 0);
  const Index lines = extent_along(work, 1);
  // A few lines leave the threads to the columns.
  while (width < threads && width < columns && lines * extent_along(work, 2) * width < threads) {
    width *= 2;
  }
  // Whole narrow lines lie end to end in memory, so a warp that spans several wastes no lane.
  const bool takes_lines = columns < 4 * warp && columns % warp != 0 && !work.is_anchored;
  const int x = static_cast<int>(takes_lines || columns < width ? columns : width);
  const int most_lines = takes_lines && x > warp ? std::min(2 * threads, 256) / x : threads / x;
  const int y = static_cast<int>(std::clamp<Index>(most_lines, 1, lines));
  const Index z = std::clamp<Index>(threads / (x * y), 1, extent_along(work, 2));
  // CUDA allows no more along z.
  return {{x, y, static_cast<int>(std::min<Index>(z, 64))}, depth};
}

/// Several items a thread save the start of threads, but only while the device stays full.
Block kept_busy(const GridWork& work, int sms, Block block) {
  constexpr Index threads_in_an_sm = 2048;
  constexpr Index waves = 4;
  if (!work.is_anchored && work.items() <= threads_in_an_sm * sms) block.depth = 1;
  const Index extent = extent_along(work, looped_axis(work));
  while (!work.is_anchored && block.depth > 1 &&
         (block.depth > extent ||
          count_blocks(work, block) * block.size() < waves * threads_in_an_sm * sms)) {
    block.depth /= 2;
  }
  return block;
}

}  // namespace

Index GridWork::items() const {
  Index count = 1;
  for (int axis = 0; axis < rank; ++axis) count *= axes[axis].size();
  return count;
}

Block usual_block(const GridWork& work, int sms, int threads) {
  Block block = kept_busy(work, sms, fitted(work, threads, warp, 4));
  while (threads > warp && count_blocks(work, block) < sms) {
    threads /= 2;
    block = fitted(work, threads, warp, 1);
  }
  return block;
}

std::vector<Block> candidate_blocks(const GridWork& work, int sms) {
  struct Shape {
    int threads;
    int width;
    int depth;
  };
  // Long lines stream best, single items balance best, and squares share most of what they read.
  constexpr Shape shapes[] = {{128, 128, 4}, {128, 32, 1},  {128, 8, 1},
                              {256, 64, 8},  {256, 256, 2}, {64, 32, 1}};
  std::vector<Block> blocks{usual_block(work, sms)};
  for (const Shape& shape : shapes) {
    const Block block = kept_busy(work, sms, fitted(work, shape.threads, shape.width, shape.depth));
    if (std::ranges::find(blocks, block) == blocks.end()) blocks.push_back(block);
  }
  return blocks;
}

Divisor::Divisor(Index value)
    : value_(static_cast<unsigned>(value)), shift_(static_cast<int>(std::bit_width(value_ - 1))) {
  multiplier_ = static_cast<unsigned>(((std::uint64_t{1} << (31 + shift_)) + value_ - 1) / value_);
}

Grid::Grid(const GridWork& work, const Block& block)
    : blocks_(work.items() > 0 ? 1 : 0), block_size_(block.size()), is_anchored_(work.is_anchored) {
  if (blocks_ == 0) return;
  constexpr Index most = std::numeric_limits<int>::max();
  const int last = looped_axis(work);
  Index counts[3] = {1, 1, 1};
  int threads_before = 1;
  for (int which = 0; which <= last; ++which) {
    const Interval indices =
        which == 2 && work.rank > 3 ? Interval{0, extent_along(work, 2)} : work.axes[which];
    const int threads = block.threads[which];
    Axis& axis = axes_[which];
    axis = {indices.begin, indices.end, indices.begin, static_cast<unsigned>(threads)};
    if (which == 0 && indices.size() >= 4 * warp) {
      axis.first -= ((indices.begin - work.aligned_index) % warp + warp) % warp;
    }
    if (which == last) {
      // Neighbouring items share what a stencil reads, but a warp's own items must lie together.
      const bool takes_run = which > 0 && (is_anchored_ || threads_before % warp == 0);
      axis.block_step *= block.depth;
      axis.thread_step = takes_run ? block.depth : 1;
      loop_step_ = takes_run ? 1 : threads;
      loop_span_ = loop_step_ * block.depth;
      if (is_anchored_) axis.first = indices.begin - indices.begin % Block::anchor_of(work.rank);
    }
    counts[which] = divide_up(axis.end - axis.first, Index{axis.block_step});
    blocks_ *= counts[which];
    threads_before *= threads;
  }
  if (blocks_ > most || (work.rank > 3 && axes_[2].end > most)) {
    throw UsageError(
        "a kernel's rows are too large for one launch; run it over slices of its range");
  }
  for (int which = 0; which < last; ++which) {
    blocks_along_[which] = Divisor(counts[which]);
    threads_along_[which] = Divisor(block.threads[which]);
  }
  for (int axis = 2; work.rank > 3 && axis < work.rank; ++axis) {
    folded_begins_[axis - 2] = work.axes[axis].begin;
    if (axis < work.rank - 1) folded_sizes_[axis - 2] = Divisor(work.axes[axis].size());
  }
}

}  // namespace pk::detail
