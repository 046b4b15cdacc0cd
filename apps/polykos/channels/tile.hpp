#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <polykos/array/array.hpp>
#include <polykos/io/reader.hpp>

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

/// Reads part of a signal as float or double. Throws InputError for a value that would be rounded.
template <class T>
void read_samples(const io::Reader& signal, const io::Block& part, std::vector<T>& samples);

/// These channels' term of a hash of every sample's bits and place. It reads them all.
template <class T>
std::uint64_t digest_of_signal(const io::Reader& signal, Rows channels, Index samples);

}  // namespace pk::channels::detail
