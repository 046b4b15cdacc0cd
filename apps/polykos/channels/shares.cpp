#include <algorithm>
#include <cmath>
#include <numeric>

#include <polykos/channels/shares.hpp>

namespace pk::channels::detail {
namespace {

// For all of a rank's threads together, unless single blocks are larger.
constexpr Index tile_bytes = Index{16} << 20;
constexpr Index slot_bytes = Index{8} << 20;
constexpr Index most_slots = 1024;

}  // namespace

Rows own_channels(const Group& group, Index channels) {
  const std::vector<double>& balance = group.balance();
  const auto weight_before = [&](int device) {
    return std::accumulate(balance.begin(), balance.begin() + device, 0.0);
  };
  const auto first_of = [&](int device) -> Index {
    const double share = weight_before(device) / weight_before(group.size());
    return std::llround(share * static_cast<double>(channels));
  };
  const std::vector<DeviceId> local = group.local_devices();
  return {first_of(local.front().index), first_of(local.back().index + 1)};
}

Group own_devices(const Group& group) {
  if (group.ranks().size() == 1) return group;
  const std::vector<DeviceId> local = group.local_devices();
  const auto weights = group.balance().begin() + local.front().index;
  Group own = group.subgroup(local);
  own.set_balance({weights, weights + own.size()});
  return own;
}

TileSizes tile_sizes_for(Index channels, Index threads, Index block, Index element_bytes,
                         Index save_every) {
  const Index block_bytes = block * element_bytes;
  const Index slots = std::clamp<Index>(slot_bytes / block_bytes, 1, most_slots);
  const Index blocks =
      std::max<Index>(tile_bytes / threads / (block_bytes + Index{sizeof(double)}), 1);
  // Files move long rows fastest, and batches need many channels.
  const Index rows =
      std::clamp<Index>(std::min(blocks / 4, 256 / threads), 1, divide_up(channels, threads));
  // Saves come between tiles, so a tile must not span many of them.
  const Index in_row =
      save_every > 0 ? std::min(blocks / rows, divide_up(save_every, rows)) : blocks / rows;
  // Two blocks of a channel keep the device busy, and more would only wait.
  return {block, rows, in_row * block, std::clamp<Index>(slots / threads, 1, 2 * rows)};
}

}  // namespace pk::channels::detail
