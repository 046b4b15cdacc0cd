#pragma once

#include <cstdint>
#include <cstring>

#include <polykos/backend/fixed_team.hpp>
#include <polykos/resample/detail/weight_sums.hpp>

namespace pk::detail {

/// The lanes' sums, joined in the binary tree of `Team::reduce` with a quarter of its shuffles.
/// Every lane must make one. It lasts until the next is made.
class JoinedSums {
 public:
#if POLYKOS_HAS_LANES
  POLYKOS_FUNCTION JoinedSums(const Team& team, const AnchoredSums& own) {
    Sample* anchors = Team::shared<Sample, Team::warp_count, JoinedSums>();
    if (team.lane_in_warp() == first_heaviest(own.anchor)) anchors[team.warp()] = own.anchor;
    Team::barrier();
    anchor_ = anchors[first_heaviest(anchors[team.lane() % Team::warp_count])];

    // Two lanes that meet share out the sums, so after two meetings each has only one to add.
    const WeightSums sums = own.relative_to(anchor_);
    const double weights = meet(team, 1, sums.weight, sums.squared_weight);
    const double moments = meet(team, 1, sums.first_moment, sums.second_moment);
    double sum = meet(team, 2, weights, moments);
    POLYKOS_UNROLL()
    for (int gap = 4; gap < Team::warp_size; gap *= 2) {
      sum += Team::from_lane(sum, team.lane() ^ gap);
    }
    if (team.lane_in_warp() < sum_count) of_warps(team.lane_in_warp())[team.warp()] = sum;
    Team::barrier();
  }

  POLYKOS_FUNCTION AnchoredSums all() const {
    return {anchor_, {total(0), total(1), total(2), total(3)}};
  }

 private:
  static constexpr int sum_count = 4;

  /// The first lane of the warp with the highest log weight, which is compared as two integers.
  POLYKOS_FUNCTION static int first_heaviest(const Sample& sample) {
    const double log_weight = sample.log_weight + 0.0;  // -0 ties with 0.
    std::int64_t bits = 0;
    memcpy(&bits, &log_weight, sizeof(bits));
    const auto key = static_cast<std::uint64_t>(bits ^ ((bits >> 63) | INT64_MIN));
    const auto high = static_cast<unsigned>(key >> 32);
    const bool leads = high == lanes::warp_max(high);
    const unsigned low = leads ? static_cast<unsigned>(key) : 0;
    const unsigned best = lanes::warp_max(low);
    return lanes::first_of(lanes::ballot(leads && low == best));
  }

  /// Of two lanes `gap` apart, the lower gets the sum of their `first`, and the other of `second`.
  POLYKOS_FUNCTION static double meet(const Team& team, int gap, double first, double second) {
    const bool is_lower = (team.lane() & gap) == 0;
    return (is_lower ? first : second) +
           Team::from_lane(is_lower ? second : first, team.lane() ^ gap);
  }

  POLYKOS_FUNCTION static double* of_warps(int sum) {
    return Team::shared<double, sum_count * Team::warp_count, JoinedSums>() +
           sum * Team::warp_count;
  }

  POLYKOS_FUNCTION static double total(int sum) {
    static_assert(Team::warp_count == 8);
    const double* at = of_warps(sum);
    return ((at[0] + at[1]) + (at[2] + at[3])) + ((at[4] + at[5]) + (at[6] + at[7]));
  }

  Sample anchor_;
#else
  POLYKOS_FUNCTION JoinedSums(const Team& /*team*/, const AnchoredSums& own)
      : all_{own.anchor, own.relative_to(own.anchor)} {}

  POLYKOS_FUNCTION AnchoredSums all() const { return all_; }

 private:
  AnchoredSums all_;
#endif
};

}  // namespace pk::detail
