#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include <polykos/channels/result.hpp>
#include <polykos/channels/tile.hpp>
#include <polykos/farm/collector.hpp>
#include <polykos/io/shared_output.hpp>
#include <polykos/io/shared_segments.hpp>
#include <polykos/workload/first_rank.hpp>
#include <polykos/workload/segment.hpp>

namespace pk::channels::detail {

/// Where finished tiles go: the result, which only rank 0 has, the output and the checkpoint. Each
/// rank writes its own if it can. All ranks make it, restore it and finish it together. One thread
/// at a time.
template <class T>
class TileStore {
 public:
  TileStore(const Group& group, const Signal& signal, const Options& options, Result& result)
      : group_(group),
        ranks_(group.ranks()),
        signal_(signal.form()),
        options_(options),
        result_(result),
        saves_(ranks_, options.checkpoint),
        output_(group, options.output) {
    if (!output_.has_file()) return;
    create_results<T>(output_, signal.shape(), result.channels, result.blocks);
  }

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
        note(tile);
      });
    }
    segments_.emplace(group_, options_.checkpoint, blocks_done_);
    result_.resumed_blocks = blocks_done_;
    ranks_.broadcast(std::as_writable_bytes(std::span(done)));
    return done;
  }

  /// For rank 0.
  void add(const Tile<T>& tile) {
    write(tile);
    keep(tile);
    note(tile);
  }

  /// For the other ranks.
  void deliver(Collector& collector, const Tile<T>& tile) {
    if (!can_write_own()) {
      collector.ask(whole_tile, pack_tile(tile));
      return;
    }
    write(tile);
    keep(tile, [&](Ranks::Bytes question) {
      return collector.ask(place_of_segment, std::move(question));
    });
    collector.ask(written_tile, pack_tile(tile, false));
  }

  /// For rank 0, with what another rank's `deliver` has sent.
  Index take_message(Index subject, std::span<const std::byte> bytes) {
    if (subject == place_of_segment) return segments_->answer(bytes);
    if (subject == whole_tile) add(unpack(bytes));
    if (subject == written_tile) note(unpack(bytes, false));
    return 0;
  }

  /// Waits for the last save and the output. After a signal, it throws after the first.
  void finish(bool was_cut_short = false) {
    saves_.finish(blocks_done_, was_cut_short);
    output_.finish();
  }

 private:
  enum Subject : Index { whole_tile, written_tile, place_of_segment };

  bool can_write_own() const {
    return output_.is_shared() && (!segments_ || segments_->is_shared());
  }

  Tile<T> unpack(std::span<const std::byte> bytes, bool with_values = true) const {
    workload::detail::SegmentParts::require(result_.samples > 0);
    return unpack_tile<T>(bytes, result_.channels, options_.block, with_values);
  }

  Index blocks_in(const Tile<T>& tile) const {
    const io::Block blocks = tile.blocks(options_.block);
    return blocks.rows * blocks.columns;
  }

  void write(const Tile<T>& tile) const {
    if (output_.has_file()) write_tile(output_, tile, options_.block, signal_.is_time_first);
  }

  void keep(const Tile<T>& tile, const io::SharedSegments::Ask& ask = {}) {
    if (!segments_) return;
    with_segment(tile, [&](SegmentBytes parts) { segments_->add(parts, blocks_in(tile), ask); });
  }

  void note(const Tile<T>& tile) {
    result_.digest += tile.digest;
    blocks_done_ += blocks_in(tile);
    if (options_.progress) {
      options_.progress(static_cast<double>(blocks_done_) /
                        static_cast<double>(result_.channels * result_.blocks));
    }
  }

  const Group& group_;
  const Ranks& ranks_;
  const SignalForm& signal_;
  const Options& options_;
  Result& result_;
  workload::detail::FirstRankSaves saves_;
  io::SharedOutput output_;
  /// With a checkpoint, from `restore` on.
  std::optional<io::SharedSegments> segments_;
  /// Of all channels together.
  Index blocks_done_ = 0;
};

}  // namespace pk::channels::detail
