#pragma once

#include <cstdint>
#include <cstring>
#include <span>

#include <polykos/batcher/batcher.hpp>
#include <polykos/channels/taps.hpp>

namespace pk::channels::detail {

/// What comes before the filtered samples in a block's output.
struct Summary {
  /// The squares add in float64, since those of a faint signal are too small for float32.
  double sum_of_squares;
  std::uint64_t digest;
};

template <class T>
inline constexpr Index summary_size = sizeof(Summary) / sizeof(T);

template <class T>
struct FilteredBlock {
  FilteredBlock(std::span<const T> output, Index size)
      : samples(output.subspan(summary_size<T>, size)) {
    std::memcpy(&summary, std::as_bytes(output).data(), sizeof(Summary));
  }

  double power() const { return summary.sum_of_squares / static_cast<double>(samples.size()); }

  std::span<const T> samples;
  Summary summary{};
};

/// A causal FIR filter for each channel, starting at rest. An item is one block of samples.
/// Complex taps need complex samples. `starts` has the position in the signal of each channel's
/// first item, which the digest needs; it is empty if all are 0.
template <class T>
Batcher<T> make_fir(const Group& group, const Taps& taps, Index channels, Index block,
                    Index queue_size, std::span<const Index> starts = {});

}  // namespace pk::channels::detail
