#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include <polykos/channels/result.hpp>
#include <polykos/channels/tile.hpp>
#include <polykos/io/checkpoint.hpp>
#include <polykos/workload/first_rank.hpp>
#include <polykos/workload/segment.hpp>

namespace pk::channels::detail {

/// Where finished tiles go, on rank 0: the result, the output and the checkpoint. All ranks make
/// it, restore it and finish it together. One thread at a time.
template <class T>
class TileStore {
 public:
  TileStore(const Ranks& ranks, const SignalForm& signal, const Options& options, Result& result)
      : ranks_(ranks),
        signal_(signal),
        options_(options),
        result_(result),
        saves_(ranks, options.checkpoint),
        keeps_values_(from_first_rank(ranks, options.output != nullptr) || saves_.is_on()) {}

  const workload::detail::FirstRankSaves& saves() const { return saves_; }

  /// Takes over the tiles of earlier runs. Returns how many samples of each channel they cover.
  std::vector<Index> restore(const Signal& signal, Rows own, const Taps& taps) {
    std::vector<Index> done(result_.samples > 0 ? result_.channels : 0);
    if (!saves_.is_on()) return done;
    const std::uint64_t input = workload::detail::sum_over(ranks_, signal.digest<T>(own));
    if (io::Checkpoint* checkpoint = options_.checkpoint) {
      checkpoint->expect("input shape", std::to_string(result_.channels) + " x " +
                                            std::to_string(result_.samples));
      expect_same_filter(*checkpoint, taps.type_with(signal_), options_.block, taps);
      workload::detail::expect_input(*checkpoint, "input", input);
      checkpoint->restore();
      checkpoint->for_each_segment([&](std::span<const std::byte> segment) {
        const Tile<T> tile = unpack(segment);
        const auto [row, rows, column, columns] = tile.samples;
        std::fill_n(done.begin() + row, rows, column + columns);
        note_faults(result_.faults, tile, options_.block);
        write(tile);
      });
    }
    result_.resumed_blocks = blocks_done_;
    ranks_.broadcast(std::as_writable_bytes(std::span(done)));
    return done;
  }

  void add(const Tile<T>& tile) {
    write(tile);
    if (io::Checkpoint* checkpoint = options_.checkpoint) {
      add_segment(*checkpoint, tile);
      checkpoint->save_if_due(blocks_done_);
    }
  }

  /// For the way to rank 0.
  Ranks::Bytes pack(const Tile<T>& tile) const { return pack_tile(tile, keeps_values_); }

  Tile<T> unpack(std::span<const std::byte> bytes) const {
    workload::detail::SegmentParts::require(result_.samples > 0);
    return unpack_tile<T>(bytes, result_.channels, options_.block, keeps_values_);
  }

  /// Waits for the last save. After a signal, it then throws.
  void finish(bool was_cut_short = false) const { saves_.finish(blocks_done_, was_cut_short); }

 private:
  void write(const Tile<T>& tile) {
    const io::Block blocks = tile.blocks(options_.block);
    if (options_.output != nullptr) {
      write_tile(*options_.output, tile, options_.block, signal_.is_time_first);
    }
    result_.digest += tile.digest;
    blocks_done_ += blocks.rows * blocks.columns;
    if (options_.progress) {
      options_.progress(static_cast<double>(blocks_done_) /
                        static_cast<double>(result_.channels * result_.blocks));
    }
  }

  const Ranks& ranks_;
  const SignalForm& signal_;
  const Options& options_;
  Result& result_;
  workload::detail::FirstRankSaves saves_;
  bool keeps_values_;
  /// Of all channels together.
  Index blocks_done_ = 0;
};

}  // namespace pk::channels::detail
