#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include <polykos/channels/stream.hpp>
#include <polykos/channels/tile.hpp>
#include <polykos/io/checkpoint.hpp>
#include <polykos/workload/digest.hpp>
#include <polykos/workload/first_rank.hpp>
#include <polykos/workload/segment.hpp>

namespace pk::channels::detail {

/// Where finished tiles go, on rank 0: the result, the output and the checkpoint. All ranks make
/// it, restore it and finish it together. One thread at a time.
template <class T>
class TileStore {
 public:
  TileStore(const Ranks& ranks, const Options& options, Result& result)
      : ranks_(ranks),
        options_(options),
        result_(result),
        saves_(ranks, options.checkpoint),
        keeps_values_(from_first_rank(ranks, options.output != nullptr) || saves_.is_on()) {}

  const workload::detail::FirstRankSaves& saves() const { return saves_; }

  /// Takes over the tiles of earlier runs. Returns how many samples of each channel they cover.
  std::vector<Index> restore(const io::Reader& signal, Rows own, const std::vector<T>& taps) {
    std::vector<Index> done(result_.samples > 0 ? result_.channels : 0);
    if (!saves_.is_on()) return done;
    const std::uint64_t input =
        workload::detail::sum_over(ranks_, digest_of_signal<T>(signal, own, result_.samples));
    if (io::Checkpoint* checkpoint = options_.checkpoint) {
      expect_same_run(*checkpoint, input, taps);
      checkpoint->restore();
      checkpoint->for_each_segment([&](std::span<const std::byte> segment) {
        const Tile<T>& tile = unpack(segment);
        const auto [row, rows, column, columns] = tile.samples;
        std::fill_n(done.begin() + row, rows, column + columns);
        note_faults(tile);
        write(tile);
      });
    }
    unpacked_ = {};
    result_.resumed_blocks = blocks_done_;
    ranks_.broadcast(std::as_writable_bytes(std::span(done)));
    return done;
  }

  void add(const Tile<T>& tile) {
    write(tile);
    if (io::Checkpoint* checkpoint = options_.checkpoint) {
      checkpoint->add_segment(
          {workload::detail::bytes_of(tile.samples), workload::detail::bytes_of(tile.digest),
           std::as_bytes(std::span(tile.power)), std::as_bytes(std::span(tile.filtered))});
      checkpoint->save_if_due(blocks_done_);
    }
  }

  /// A tile as it travels to rank 0: like its segment, but without values that nothing would keep.
  Ranks::Bytes pack(const Tile<T>& tile) const {
    const auto kept = [&](const auto& values) {
      return std::as_bytes(std::span(values).first(keeps_values_ ? values.size() : 0));
    };
    return workload::detail::joined({workload::detail::bytes_of(tile.samples),
                                     workload::detail::bytes_of(tile.digest), kept(tile.power),
                                     kept(tile.filtered)});
  }

  /// The result is valid until the next call.
  const Tile<T>& unpack(std::span<const std::byte> bytes) {
    workload::detail::SegmentParts parts(bytes);
    Tile<T>& tile = unpacked_ = {parts.take<io::Block>(), parts.take<std::uint64_t>()};
    const auto [row, rows, column, columns] = tile.samples;
    workload::detail::SegmentParts::require(result_.samples > 0 && row >= 0 && rows >= 0 &&
                                            row <= result_.channels - rows);
    if (!keeps_values_) return tile;
    tile.power = parts.take<double>(rows * tile.blocks(options_.block).columns);
    tile.filtered = parts.take<T>(rows * columns);
    return tile;
  }

  /// Waits for the last save. After a signal, it then throws.
  void finish(bool was_cut_short = false) const { saves_.finish(blocks_done_, was_cut_short); }

 private:
  void expect_same_run(io::Checkpoint& checkpoint, std::uint64_t input,
                       const std::vector<T>& taps) const {
    checkpoint.expect("input shape",
                      std::to_string(result_.channels) + " x " + std::to_string(result_.samples));
    checkpoint.expect("precision", std::string(name_of(io::element_type_of<T>)));
    checkpoint.expect("block", std::to_string(options_.block));
    const std::vector<double> wide(taps.begin(), taps.end());
    workload::detail::expect_input(checkpoint, "taps", workload::detail::digest_of({wide}));
    workload::detail::expect_input(checkpoint, "input", input);
  }

  void note_faults(const Tile<T>& tile) {
    const Index blocks = tile.blocks(options_.block).columns;
    const Index columns = tile.samples.columns;
    for (Index k = 0; k < std::ssize(tile.power); ++k) {
      const Index column = k % blocks * options_.block;
      result_.faults.note<T>(
          tile.power[k],
          std::span(tile.filtered)
              .subspan(k / blocks * columns + column, std::min(options_.block, columns - column)));
    }
  }

  void write(const Tile<T>& tile) {
    const io::Block blocks = tile.blocks(options_.block);
    if (io::Writer* output = options_.output) {
      output->write_block<T>("/filtered", tile.samples, tile.filtered);
      output->write_block<double>("/power", blocks, tile.power);
    }
    result_.digest += tile.digest;
    blocks_done_ += blocks.rows * blocks.columns;
    if (options_.progress) {
      options_.progress(static_cast<double>(blocks_done_) /
                        static_cast<double>(result_.channels * result_.blocks));
    }
  }

  const Ranks& ranks_;
  const Options& options_;
  Result& result_;
  workload::detail::FirstRankSaves saves_;
  bool keeps_values_;
  Tile<T> unpacked_{};
  /// Of all channels together.
  Index blocks_done_ = 0;
};

}  // namespace pk::channels::detail
