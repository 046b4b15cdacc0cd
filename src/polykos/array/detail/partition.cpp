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
    return std::max<Index>(tile_size(family.root_rows) >> family.halvings, 1) * family.unit;
  }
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

Partition::Partition(SplitRule rule, std::span<const double> weights) : rule_(std::move(rule)) {
  const SplitRule leading = is_in_family() ? SplitRule{rule_.family.root_rows} : rule_;
  const Index granule = leading.granule();
  const auto granules = static_cast<double>(divide_up(leading.rows, granule));
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  double so_far = 0;
  for (const double weight : weights) {
    so_far += weight;
    const Index cut = rule_.costs ? cut_at(*rule_.costs, so_far / total)
                                  : std::llround(so_far / total * granules);
    bounds_.push_back(std::min(leading.rows, cut * granule));
  }
  if (!is_in_family()) return;
  root_bounds_ = bounds_;
  follow_root();
}

void Partition::follow_root() {
  const Family& family = rule_.family;
  std::ranges::transform(root_bounds_, bounds_.begin(), [&](Index cut) {
    if (cut == family.root_rows) return rule_.rows;
    return std::min(rule_.rows, (cut >> family.halvings) * family.unit);
  });
}

Partition Partition::related(Index rows, int halvings, Index unit) const {
  Partition relative = *this;
  relative.rule_.rows = rows;
  relative.rule_.multiple = relative.rule_.family.unit = unit;
  relative.rule_.family.halvings = halvings;
  relative.follow_root();
  return relative;
}

Partition Partition::resplit(std::span<const double> weights) const {
  const Partition plain(rule_, weights);
  return is_ragged() ? plain.of_entries(entries_) : plain;
}

Partition Partition::of_entries(GranuleCounts entries) const {
  Partition ragged = *this;
  ragged.entries_ = std::move(entries);
  ragged.followed_bounds_ = bounds_;
  for (Index& bound : ragged.bounds_) bound = (*ragged.entries_)[divide_up(bound, rule_.granule())];
  return ragged;
}

Partition Partition::followed() const {
  Partition plain = *this;
  plain.entries_ = nullptr;
  if (is_ragged()) plain.bounds_ = std::exchange(plain.followed_bounds_, {});
  return plain;
}

DeviceId Partition::owner_of(Index row) const {
  return {static_cast<int>(std::ranges::upper_bound(bounds_, row) - bounds_.begin()) - 1};
}

}  // namespace pk::detail
