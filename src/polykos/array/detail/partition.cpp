#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <utility>

#include <polykos/array/detail/partition.hpp>
#include <polykos/array/detail/tiling.hpp>

namespace pk::detail {
namespace {

/// The granule boundary that comes closest to this share of the cost.
Index cut_at(const std::vector<Index>& costs, double share) {
  if (share >= 1) return std::ssize(costs) - 1;
  const Index wanted = std::llround(share * static_cast<double>(costs.back()));
  auto cut = std::ranges::lower_bound(costs, wanted);
  if (cut != costs.begin() && wanted - cut[-1] < *cut - wanted) --cut;
  return cut - costs.begin();
}

}  // namespace

Index SplitRule::tile_rows() const {
  constexpr Index most_cuts = 32768;
  constexpr Index fewest_cuts = 128;
  if (family.root_rows > 0) {
    const Index of_root = brick > 0 ? brick : tile_size(family.root_rows);
    return std::max<Index>(family.scaled(of_root), 1) * family.unit;
  }
  if (brick > 0) return brick;
  if (is_fine) {
    return multiple * static_cast<Index>(std::bit_ceil<std::uint64_t>(
                          divide_up(divide_up(rows, multiple), most_cuts)));
  }
  const Index usual = tile_size(rows);
  const Index both = std::lcm(usual, multiple);
  if (both <= std::max({usual, multiple, rows / fewest_cuts})) return usual;
  // Too few multiples are also ends of the usual tiles, so the tiles follow the multiples.
  return multiple * static_cast<Index>(std::bit_ceil<std::uint64_t>(usual / multiple));
}

Index SplitRule::granule() const { return std::lcm(tile_rows(), multiple); }

bool is_even(std::span<const double> weights) {
  return std::ranges::all_of(weights, [](double weight) { return weight == 1; });
}

Partition::Partition(SplitRule rule, std::span<const double> weights)
    : rule_(std::move(rule)), shards_(static_cast<int>(weights.size())) {
  // Looking a cut up is quicker than computing it.
  constexpr int most_listed_shards = 64;
  const SplitRule root =
      is_in_family() ? SplitRule{.rows = rule_.family.root_rows, .brick = rule_.brick} : rule_;
  root_granule_ = root.granule();
  if (shards_ > most_listed_shards && !rule_.costs && is_even(weights)) return;
  const auto granules = static_cast<double>(divide_up(root.rows, root_granule_));
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  std::shared_ptr<Index[]> cuts(new Index[shards_ + 1]{});
  double so_far = 0;
  for (int shard = 0; shard < shards_; ++shard) {
    so_far += weights[shard];
    const Index cut = rule_.costs ? cut_at(*rule_.costs, so_far / total)
                                  : std::llround(so_far / total * granules);
    cuts[shard + 1] = std::min(root.rows, cut * root_granule_);
  }
  root_cuts_ = std::move(cuts);
}

Index Partition::root_cut(int shard) const {
  if (root_cuts_) return root_cuts_[shard];
  if (shard == 0) return 0;
  const Index root_rows = is_in_family() ? rule_.family.root_rows : rule_.rows;
  const auto granules = static_cast<double>(divide_up(root_rows, root_granule_));
  const Index cut = std::llround(static_cast<double>(shard) / shards_ * granules);
  return std::min(root_rows, cut * root_granule_);
}

Index Partition::first_row(int device) const {
  Index row = root_cut(spacing_ == 1 ? device : (device + spacing_ - 1) / spacing_);
  if (const Family& family = rule_.family; is_in_family()) {
    row = row == family.root_rows ? rule_.rows
                                  : std::min(rule_.rows, family.scaled(row) * family.unit);
  }
  return is_ragged() ? (*entries_)[divide_up(row, entries_granule_)] : row;
}

bool Partition::has_rule_of(const Partition& other) const {
  return rule_ == other.rule_ && entries_ == other.entries_ && shards_ == other.shards_ &&
         spacing_ == other.spacing_;
}

bool operator==(const Partition& one, const Partition& other) {
  if (!one.has_rule_of(other)) return false;
  for (int shard = 1; one.root_cuts_ != other.root_cuts_ && shard < one.shards_; ++shard) {
    if (one.root_cut(shard) != other.root_cut(shard)) return false;
  }
  return true;
}

bool Partition::is_cut_like(const Partition& other) const {
  if (root_cuts_ == other.root_cuts_ && has_rule_of(other)) return true;
  if (devices() != other.devices()) return false;
  for (int device = 1; device <= devices(); ++device) {
    if (first_row(device) != other.first_row(device)) return false;
  }
  return true;
}

Partition Partition::related(Index rows, int halvings, Index unit) const {
  Partition relative = *this;
  relative.rule_.rows = rows;
  relative.rule_.multiple = relative.rule_.family.unit = unit;
  relative.rule_.family.halvings = halvings;
  return relative;
}

Partition Partition::resplit(std::span<const double> weights) const {
  const Partition plain(rule_, weights);
  return is_ragged() ? plain.of_entries(entries_) : plain;
}

Partition Partition::of_entries(GranuleCounts entries) const {
  Partition ragged = *this;
  ragged.entries_ = std::move(entries);
  ragged.entries_granule_ = rule_.granule();
  return ragged;
}

Partition Partition::followed() const {
  Partition plain = *this;
  plain.entries_ = nullptr;
  return plain;
}

Partition Partition::spaced(int spacing) const {
  Partition wider = *this;
  wider.spacing_ = spacing;
  return wider;
}

// The last device that starts at or before the row.
DeviceId Partition::owner_of(Index row) const {
  int before = -1;
  for (int after = devices() + 1; after - before > 1;) {
    const int middle = (before + after) / 2;
    (first_row(middle) <= row ? before : after) = middle;
  }
  return {before};
}

}  // namespace pk::detail
