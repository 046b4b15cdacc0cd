#pragma once

#include <memory>
#include <span>
#include <vector>

#include <polykos/backend/device_info.hpp>
#include <polykos/support/index.hpp>

namespace pk::detail {

/// A running count at each granule's first row, and then the total.
using GranuleCounts = std::shared_ptr<const std::vector<Index>>;

/// Fields of nearly equal sizes, and the levels of a grid, are cut where one of them, the root, is.
struct Family {
  /// Sizes that differ by more are unrelated. Ghost cells and staggering stay within it.
  static constexpr Index most_extra_rows = 16;

  /// 0 for rows that are in no family.
  Index root_rows = 0;
  /// How many times the root's rows are halved to give these. Boxes may also double them.
  int halvings = 0;
  /// How many rows here stand for one of those.
  Index unit = 1;

  Index scaled(Index of_root) const {
    return halvings >= 0 ? of_root >> halvings : of_root << -halvings;
  }
  friend bool operator==(const Family&, const Family&) = default;
};

/// Where rows may be cut, and what they cost. It outlasts any one balance.
struct SplitRule {
  Index rows = 0;
  Index multiple = 1;
  /// Null where all rows cost the same.
  GranuleCounts costs{};
  /// Whether any multiple is a place to cut, however small the tiles of reductions then are.
  bool is_fine = false;
  Family family{};
  /// For an axis of boxes: the side of a brick, in the rows of the family's root.
  Index brick = 0;

  /// Shards are made of runs of this many rows: whole tiles, and whole multiples.
  Index granule() const;
  /// No tile crosses a multiple of this, which divides the granule.
  Index tile_rows() const;
  friend bool operator==(const SplitRule&, const SplitRule&) = default;
};

/// Whether all are 1.
bool is_even(std::span<const double> weights);

/// Which device owns which rows. Shards are contiguous, in device order, and may be empty. Copies
/// share their cuts, and even cuts for many devices are computed when they are asked for.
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
  bool is_in_family() const { return rule_.family.root_rows > 0; }
  /// Another member of its family.
  Partition related(Index rows, int halvings, Index unit) const;
  /// In a family, a device without rows may still run a kernel for another member's.
  bool has_halos_on(DeviceId device) const { return is_in_family() || !rows_of(device).empty(); }
  bool is_cut_like(const Partition& other) const;
  /// The same shards on `spacing` times as many devices, of which the others have none.
  Partition spaced(int spacing) const;

  int devices() const { return shards_ * spacing_; }
  Index rows() const { return is_ragged() ? entries_->back() : rule_.rows; }
  Interval rows_of(DeviceId device) const {
    return {first_row(device.index), first_row(device.index + 1)};
  }
  DeviceId owner_of(Index row) const;

  friend bool operator==(const Partition& one, const Partition& other);

 private:
  /// In the rows of the family's root, if there is one.
  Index root_cut(int shard) const;
  Index first_row(int device) const;
  bool has_rule_of(const Partition& other) const;

  SplitRule rule_;
  GranuleCounts entries_;
  /// Null where they are computed.
  std::shared_ptr<const Index[]> root_cuts_;
  Index root_granule_ = 1;
  /// What `entries_` counts by.
  Index entries_granule_ = 1;
  int shards_ = 0;
  int spacing_ = 1;
};

}  // namespace pk::detail
