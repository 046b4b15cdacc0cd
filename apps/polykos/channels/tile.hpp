#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include <polykos/channels/range_faults.hpp>
#include <polykos/channels/signal.hpp>
#include <polykos/io/checkpoint.hpp>
#include <polykos/io/writer.hpp>
#include <polykos/workload/segment.hpp>

namespace pk::channels::detail {

/// The results for some whole blocks of some channels.
template <class T>
struct Tile {
  io::Block samples;
  /// Its term of the run's digest.
  std::uint64_t digest = 0;
  std::vector<double> power{};
  std::vector<T> filtered{};

  /// Where its power belongs.
  io::Block blocks(Index block) const {
    return {samples.first_row, samples.rows, samples.first_column / block,
            (samples.columns + block - 1) / block};
  }
};

/// Creates /filtered in this shape, and /power, in a Writer or a SharedOutput.
template <class T, class Output>
void create_results(Output& output, std::span<const Index> shape, Index channels, Index blocks) {
  output.template create<T>("/filtered", shape);
  output.template create<double>("/power", std::array{channels, blocks});
}

template <class T, class Output>
void write_tile(Output& output, const Tile<T>& tile, Index block, bool is_time_first) {
  if (is_time_first) {
    output.template write_block<T>("/filtered", transposed(tile.samples),
                                   transposed<T>(tile.filtered, tile.samples.rows));
  } else {
    output.template write_block<T>("/filtered", tile.samples, tile.filtered);
  }
  output.template write_block<double>("/power", tile.blocks(block), tile.power);
}

using SegmentBytes = std::initializer_list<std::span<const std::byte>>;

/// Calls `take` with the parts of the tile's segment.
template <class T, class Take>
void with_segment(const Tile<T>& tile, const Take& take) {
  take(SegmentBytes{workload::detail::bytes_of(tile.samples),
                    workload::detail::bytes_of(tile.digest), std::as_bytes(std::span(tile.power)),
                    std::as_bytes(std::span(tile.filtered))});
}

/// A tile as its segment has it. It travels without values that rank 0 need not write.
template <class T>
std::vector<std::byte> pack_tile(const Tile<T>& tile, bool with_values = true) {
  const auto kept = [&](const auto& values) {
    return std::as_bytes(std::span(values).first(with_values ? values.size() : 0));
  };
  return workload::detail::joined({workload::detail::bytes_of(tile.samples),
                                   workload::detail::bytes_of(tile.digest), kept(tile.power),
                                   kept(tile.filtered)});
}

template <class T>
Tile<T> unpack_tile(std::span<const std::byte> bytes, Index channels, Index block,
                    bool with_values = true) {
  workload::detail::SegmentParts parts(bytes);
  Tile<T> tile{parts.take<io::Block>(), parts.take<std::uint64_t>()};
  const auto [row, rows, column, columns] = tile.samples;
  workload::detail::SegmentParts::require(row >= 0 && rows >= 0 && row <= channels - rows);
  if (!with_values) return tile;
  tile.power = parts.take<double>(rows * tile.blocks(block).columns);
  tile.filtered = parts.take<T>(rows * columns);
  return tile;
}

/// For a tile from a checkpoint, whose input is no longer at hand.
template <class T>
void note_faults(RangeFaults& faults, const Tile<T>& tile, Index block) {
  const Index blocks = tile.blocks(block).columns;
  const Index columns = tile.samples.columns;
  for (Index k = 0; k < std::ssize(tile.power); ++k) {
    const Index column = k % blocks * block;
    faults.note<T>(tile.power[k],
                   std::span(tile.filtered)
                       .subspan(k / blocks * columns + column, std::min(block, columns - column)));
  }
}

}  // namespace pk::channels::detail
