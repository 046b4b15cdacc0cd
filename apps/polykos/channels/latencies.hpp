#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>

#include <polykos/support/index.hpp>

namespace pk::channels::detail {

/// Any number of durations in fixed memory, each to within about 1%.
class Latencies {
 public:
  void add(double seconds) {
    const double bin = std::log2(std::max(seconds / shortest, 1.0)) * bins_per_octave;
    ++counts_[std::min(static_cast<std::size_t>(bin), counts_.size() - 1)];
  }

  void add(const Latencies& more) {
    std::ranges::transform(counts_, more.counts_, counts_.begin(), std::plus{});
  }

  /// The seconds that this share of the durations does not exceed. NaN if there are none.
  double quantile(double share) const {
    const auto total = static_cast<double>(std::reduce(counts_.begin(), counts_.end()));
    Index so_far = 0;
    for (std::size_t bin = 0; bin < counts_.size(); ++bin) {
      so_far += counts_[bin];
      if (so_far > 0 && static_cast<double>(so_far) >= share * total) {
        return shortest * std::exp2((static_cast<double>(bin) + 0.5) / bins_per_octave);
      }
    }
    return std::numeric_limits<double>::quiet_NaN();
  }

 private:
  static constexpr double shortest = 1e-7;
  static constexpr int bins_per_octave = 32;
  std::array<Index, 36 * bins_per_octave> counts_{};
};

}  // namespace pk::channels::detail
