#pragma once

#include <memory>
#include <span>
#include <vector>

#include <polykos/backend/device_info.hpp>
#include <polykos/support/index.hpp>

namespace pk::detail {

/// A running count at each granule's first row, and then the total.
using GranuleCounts = std::shared_ptr<const std::vector<Index>>;

/// Where rows may be cut, and what they cost. It outlasts any one balance.
struct SplitRule {
  Index rows = 0;
  Index multiple = 1;
  /// Null where all rows cost the same.
  GranuleCounts costs{};
  /// Whether any multiple is a place to cut, however small the tiles of reductions then are.
  bool is_fine = false;

  /// Shards are made of runs of this many rows: whole tiles, and whole multiples.
  Index granule() const;
  /// No tile crosses a multiple of this, which divides the granule.
  Index tile_rows() const;
  friend bool operator==(const SplitRule&, const SplitRule&) = default;
};

/// Which device owns which rows. Shards are contiguous, in device order, and may be empty.
class Partition {
 public:
  Partition() = default;
  /// Shares in proportion to the weights, rounded to whole granules.
  Partition(SplitRule rule, std::span<const double> weights);
  Partition(Index rows, std::span<const double> weights) : Partition(SplitRule{rows}, weights) {}

  /// The same rows, or entries, under other weights.
  Partition resplit(std::span<const double> weights) const;
  /// The partition of a ragged array, whose rows are the entries of these rows.
  Partition of_entries(GranuleCounts entries) const;
  bool is_ragged() const { return entries_ != nullptr; }
  /// The rows that a ragged partition follows. Any other follows itself.
  Partition followed() const;
  const SplitRule& rule() const { return rule_; }

  int devices() const { return static_cast<int>(bounds_.size()) - 1; }
  Index rows() const { return bounds_.back(); }
  Interval rows_of(DeviceId device) const {
    return {bounds_[device.index], bounds_[device.index + 1]};
  }
  DeviceId owner_of(Index row) const;

  friend bool operator==(const Partition&, const Partition&) = default;

 private:
  SplitRule rule_;
  GranuleCounts entries_;
  std::vector<Index> bounds_{0};
  /// Empty unless ragged.
  std::vector<Index> followed_bounds_;
};

}  // namespace pk::detail
