#include <polykos/kernels/detail/mailboxes.hpp>

namespace pk::detail {

Mailboxes::Mailboxes(GroupState& group, const Partition& partition, const Tiling& tiling,
                     Index fixed_bytes, Index tile_bytes)
    : group_(group) {
  table_.devices = group.size();
  for (const DeviceId device : group.ids()) {
    const Interval tiles = tiling.tiles_of(partition.rows_of(device));
    const Place place{device, !group.router().is_reachable_by_all(device)};
    regions_.push_back(group.scratch().mailbox(place, fixed_bytes + tiles.size() * tile_bytes));
    table_.boxes[device.index] = regions_.back().data();
    table_.first_tile[device.index + 1] = static_cast<int>(tiles.end);
  }
}

std::vector<Access> Mailboxes::reads() const {
  std::vector<Access> accesses;
  accesses.reserve(regions_.size() + 4);
  for (const Region& region : regions_) accesses.push_back({region, Usage::read});
  return accesses;
}

}  // namespace pk::detail
