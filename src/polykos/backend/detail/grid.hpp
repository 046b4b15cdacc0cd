#pragma once

#include <cstdint>
#include <type_traits>
#include <vector>

#include <polykos/backend/detail/load.hpp>
#include <polykos/support/index.hpp>

// How the threads of `parallel_for` lie over its indices. Axis 0 is the contiguous dimension.
//
// A compiler may fuse a*b+c differently in each copy of a kernel's body. So a thread loops over one
// copy or, in an anchored grid, meets the copy that its global index alone selects.
namespace pk::detail {

struct GridWork {
  static constexpr int most_axes = 6;
  Interval axes[most_axes];
  int rank = 1;
  /// An index of axis 0 whose element starts a cache line.
  Index aligned_index = 0;
  /// Whether threads take runs of items that start at multiples of `anchor_of(rank)`, all at once.
  bool is_anchored = false;
  /// Whether every index of the whole launch, on any device, is below `narrow_end`.
  bool is_narrow = false;
  static constexpr Index narrow_end = Index{1} << 30;

  /// Whether the whole launch has fewer items than this, so that starting it takes the most time.
  bool is_small = false;
  static constexpr Index few_items = Index{1} << 15;

  Index items() const;
};

struct Block {
  static constexpr int anchored_depth = 4;
  static constexpr int anchored_width = 256;
  /// Of the last axis, at ranks 1 and 2.
  static constexpr Index anchor_of(int rank) {
    return rank == 1 ? anchored_depth * anchored_width : anchored_depth;
  }

  int threads[3] = {1, 1, 1};
  /// The items that each thread takes.
  int depth = 1;

  int size() const { return threads[0] * threads[1] * threads[2]; }
  friend bool operator==(const Block&, const Block&) = default;
};

/// What suits most kernels. `sms` is 0 for a simulated device.
Block usual_block(const GridWork& work, int sms, int threads = 128);
/// That, and then the others that are worth a timing.
std::vector<Block> candidate_blocks(const GridWork& work, int sms, int most_threads = 1024);

/// Divides numbers below 2^31 with one multiplication.
class Divisor {
 public:
  Divisor() = default;
  explicit Divisor(Index value);

  /// Leaves the quotient in `number`.
  POLYKOS_FUNCTION unsigned take_remainder(unsigned& number) const {
    const unsigned whole = number;
    number = static_cast<unsigned>(std::uint64_t{2 * whole} * multiplier_ >> 32) >> shift_;
    return whole - number * value_;
  }

 private:
  unsigned value_ = 1;
  unsigned multiplier_ = 1U << 31;
  int shift_ = 0;
};

class Grid {
 public:
  Grid() = default;
  /// Throws UsageError if it would have 2^31 blocks.
  Grid(const GridWork& work, const Block& block);

  POLYKOS_FUNCTION Index blocks() const { return blocks_; }

  /// Calls `visit(indices)`, in the order of the axes, for each item of one thread.
  template <int Rank, bool MayAnchor, bool IsNarrow, class Visit>
  POLYKOS_FUNCTION void run_thread(unsigned block, unsigned x, unsigned y, unsigned z,
                                   const Visit& visit) const {
    constexpr int last = Rank < 3 ? Rank - 1 : 2;
    Index at[Rank];
    if constexpr (Rank > 1) {
      at[0] = axes_[0].index(blocks_along_[0].take_remainder(block), x);
      if (at[0] < axes_[0].begin || at[0] >= axes_[0].end) return;
    }
    if constexpr (Rank > 2) {
      at[1] = axes_[1].index(blocks_along_[1].take_remainder(block), y);
      if (at[1] >= axes_[1].end) return;
    }
    const Axis& axis = axes_[last];
    Index next = axis.index(block, last == 0 ? x : last == 1 ? y : z);
    if constexpr (MayAnchor && Rank < 3) {
      // No test lies between the items, so all their loads are issued together.
      constexpr int step = Rank == 1 ? Block::anchored_width : 1;
      if (is_anchored_ && next >= axis.begin &&
          next + (Block::anchored_depth - 1) * step < axis.end) {
        at[last] = next;
        bounded<IsNarrow>(at);
        write_out<Block::anchored_depth>([&] {
          visit(at);
          at[last] += step;
        });
        return;
      }
    }
    using Counter = std::conditional_t<IsNarrow, unsigned, Index>;
    const auto end = static_cast<Counter>(lesser(axis.end, next + loop_span_));
    auto item = static_cast<Counter>(next);
    if constexpr (Rank == 1 || MayAnchor) {
      POLYKOS_UNROLL(1)
      while (item < static_cast<Counter>(axis.begin)) item += loop_step_;
    }
    POLYKOS_UNROLL(1)
    for (; item < end; item += loop_step_) {
      if constexpr (Rank > 3) {
        unfold(static_cast<unsigned>(item), at);
      } else {
        at[last] = item;
      }
      visit(bounded<IsNarrow>(at));
    }
  }

  /// The same for the threads from `first` on, in steps, for a team that stands in for the block.
  template <int Rank, bool MayAnchor = true, class Visit>
  POLYKOS_FUNCTION void run_threads(unsigned block, int first, int step, const Visit& visit) const {
    POLYKOS_UNROLL(1)
    for (int thread = first; thread < block_size_; thread += step) {
      unsigned rest = thread;
      const unsigned x = Rank > 1 ? threads_along_[0].take_remainder(rest) : rest;
      const unsigned y = Rank > 2 ? threads_along_[1].take_remainder(rest) : rest;
      run_thread<Rank, MayAnchor, false>(block, x, y, rest, visit);
      if (POLYKOS_ON_GPU) return;  // No block is larger than a GPU's team.
    }
  }

 private:
  struct Axis {
    Index begin = 0;
    Index end = 1;
    /// Where the first thread starts, which may be early.
    Index first = 0;
    unsigned block_step = 1;
    unsigned thread_step = 1;

    POLYKOS_FUNCTION Index index(unsigned block, unsigned thread) const {
      return first + static_cast<Index>(std::uint64_t{block} * block_step) +
             static_cast<Index>(thread * thread_step);
    }
  };

  /// Changes no index, but shows the compiler that `int` arithmetic on them is the same as in 64
  /// bits. A stencil's addresses then share their products, which halves its registers.
  template <bool IsNarrow, class Indices>
  POLYKOS_FUNCTION static const Indices& bounded(Indices& indices) {
    if constexpr (IsNarrow) {
      POLYKOS_UNROLL()
      for (Index& index : indices) index &= GridWork::narrow_end - 1;
    }
    return indices;
  }

  template <int Rank>
  POLYKOS_FUNCTION void unfold(unsigned folded, Index (&at)[Rank]) const {
    POLYKOS_UNROLL()
    for (int axis = 2; axis < Rank - 1; ++axis) {
      at[axis] = folded_begins_[axis - 2] + folded_sizes_[axis - 2].take_remainder(folded);
    }
    at[Rank - 1] = folded_begins_[Rank - 3] + folded;
  }

  /// Above rank 3, the third counts through all the axes after the second.
  Axis axes_[3];
  Index folded_begins_[GridWork::most_axes - 2] = {};
  Divisor folded_sizes_[GridWork::most_axes - 3];
  Divisor blocks_along_[2];
  Divisor threads_along_[2];
  Index blocks_ = 0;
  int block_size_ = 1;
  int loop_step_ = 1;
  int loop_span_ = 1;
  bool is_anchored_ = false;
};

}  // namespace pk::detail
