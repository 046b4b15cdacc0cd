#pragma once

#include <algorithm>
#include <chrono>
#include <deque>
#include <vector>

#include <polykos/channels/fir.hpp>
#include <polykos/channels/latencies.hpp>
#include <polykos/channels/range_faults.hpp>
#include <polykos/channels/tile.hpp>
#include <polykos/workload/digest.hpp>

namespace pk::channels::detail {

/// One thread's way through the signal, a tile of whole blocks at a time.
template <class T>
class TileFilter {
 public:
  /// It holds at most `window` slots of the batcher, whose channel 0 is the signal's `first_row`.
  TileFilter(const Batcher<T>& batcher, Index first_row, Index block, Index window,
             double largest_tap)
      : batcher_(batcher),
        first_row_(first_row),
        block_(block),
        window_(window),
        largest_tap_(largest_tap) {}

  /// Reads and filters a part of the signal that follows what its channels have had. The result is
  /// valid until the next call.
  template <class Source>
  const Tile<T>& filter(const Source& signal, const io::Block& part) {
    tile_.samples = part;
    tile_.digest = 0;
    signal.read(part, tile_.filtered);
    const Index blocks = tile_.blocks(block_).columns;
    tile_.power.resize(part.rows * blocks);
    for (Index block = 0; block < blocks; ++block) {
      for (Index row = 0; row < part.rows; ++row) {
        if (std::ssize(pending_) == window_) collect();
        submit(row, block);
      }
    }
    while (!pending_.empty()) collect();
    return tile_;
  }

  /// Of all tiles.
  const Latencies& latencies() const { return latencies_; }
  const RangeFaults& faults() const { return faults_; }

 private:
  using Clock = std::chrono::steady_clock;
  struct Pending {
    typename Batcher<T>::Slot slot;
    Index row;
    Index block;
    Clock::time_point submitted;
  };

  std::span<T> samples_of(Index row, Index block) {
    const Index column = block * block_;
    return std::span(tile_.filtered)
        .subspan(row * tile_.samples.columns + column,
                 std::min(block_, tile_.samples.columns - column));
  }

  void submit(Index row, Index block) {
    auto slot = batcher_.reserve(tile_.samples.first_row + row - first_row_);
    const std::span<const T> samples = samples_of(row, block);
    std::ranges::copy(samples, slot.input().begin());
    const Clock::time_point now = Clock::now();
    slot.submit(std::ssize(samples));
    pending_.push_back({std::move(slot), row, block, now});
  }

  void collect() {
    auto& [slot, row, block, submitted] = pending_.front();
    const std::span<T> samples = samples_of(row, block);
    const FilteredBlock<T> result(slot.get(), std::ssize(samples));
    latencies_.add(std::chrono::duration<double>(Clock::now() - submitted).count());
    faults_.note<T>(result.power(), result.samples, samples, largest_tap_);
    std::ranges::copy(result.samples, samples.begin());
    tile_.power[row * tile_.blocks(block_).columns + block] = result.power();
    const Index column = tile_.samples.first_column + block * block_;
    const std::uint64_t both =
        result.summary.digest + workload::detail::digest_term(column, result.power());
    tile_.digest += workload::detail::digest_term(tile_.samples.first_row + row, both);
    pending_.pop_front();
  }

  const Batcher<T>& batcher_;
  Index first_row_;
  Index block_;
  Index window_;
  double largest_tap_;
  Tile<T> tile_;
  std::deque<Pending> pending_;
  Latencies latencies_;
  RangeFaults faults_;
};

}  // namespace pk::channels::detail
