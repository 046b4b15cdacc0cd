#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include <polykos/channels/stream.hpp>
#include <polykos/channels/tile.hpp>
#include <polykos/io/checkpoint.hpp>
#include <polykos/workload/digest.hpp>
#include <polykos/workload/segment.hpp>

namespace pk::channels::detail {

/// Where finished tiles go: the result, the output and the checkpoint. One thread at a time.
template <class T>
class Ledger {
 public:
  Ledger(const Options& options, Result& result) : options_(options), result_(result) {}

  /// Takes over the tiles of earlier runs. Returns how many samples of each channel they cover.
  std::vector<Index> restore(const io::Reader& signal, const std::vector<T>& taps) {
    std::vector<Index> done(result_.samples > 0 ? result_.channels : 0);
    if (options_.checkpoint == nullptr) return done;
    io::Checkpoint& checkpoint = *options_.checkpoint;
    expect_same_run(checkpoint, signal, taps);
    checkpoint.restore();
    checkpoint.for_each_segment([&](std::span<const std::byte> segment) {
      pk::detail::SegmentParts parts(segment);
      Tile<T> tile{parts.take<io::Block>(), parts.take<std::uint64_t>()};
      const auto [row, rows, column, columns] = tile.samples;
      pk::detail::SegmentParts::require(row >= 0 && rows >= 0 && row <= std::ssize(done) - rows);
      tile.power = parts.take<double>(rows * tile.blocks(options_.block).columns);
      tile.filtered = parts.take<T>(rows * columns);
      std::fill_n(done.begin() + row, rows, column + columns);
      write(tile);
    });
    result_.resumed_blocks = blocks_done_;
    return done;
  }

  /// After a signal, saves and throws.
  void add(const Tile<T>& tile) {
    write(tile);
    if (io::Checkpoint* checkpoint = options_.checkpoint) {
      checkpoint->add_segment(
          {pk::detail::bytes_of(tile.samples), pk::detail::bytes_of(tile.digest),
           std::as_bytes(std::span(tile.power)), std::as_bytes(std::span(tile.filtered))});
      checkpoint->stop_if_signalled(blocks_done_);
      checkpoint->save_if_due(blocks_done_);
    }
  }

  void finish() const {
    if (options_.checkpoint != nullptr) options_.checkpoint->save_and_wait(blocks_done_);
  }

 private:
  void expect_same_run(io::Checkpoint& checkpoint, const io::Reader& signal,
                       const std::vector<T>& taps) const {
    checkpoint.expect("input shape",
                      std::to_string(result_.channels) + " x " + std::to_string(result_.samples));
    checkpoint.expect("precision", std::string(name_of(io::element_type_of<T>)));
    checkpoint.expect("block", std::to_string(options_.block));
    const std::vector<double> wide(taps.begin(), taps.end());
    pk::detail::expect_input(checkpoint, "taps", pk::detail::digest_of({wide}));
    pk::detail::expect_input(checkpoint, "input",
                             digest_of_signal<T>(signal, result_.channels, result_.samples));
  }

  void write(const Tile<T>& tile) {
    if (io::Writer* output = options_.output) {
      output->write_block<T>("/filtered", tile.samples, tile.filtered);
      output->write_block<double>("/power", tile.blocks(options_.block), tile.power);
    }
    result_.digest += tile.digest;
    blocks_done_ += std::ssize(tile.power);
    if (options_.progress) {
      options_.progress(static_cast<double>(blocks_done_) /
                        static_cast<double>(result_.channels * result_.blocks));
    }
  }

  const Options& options_;
  Result& result_;
  /// Of all channels together.
  Index blocks_done_ = 0;
};

}  // namespace pk::channels::detail
