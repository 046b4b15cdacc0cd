#include <fmt/format.h>

#include <algorithm>

#include <polykos/array/row_map.hpp>
#include <polykos/runtime/detail/host_transfer.hpp>

namespace pk::detail {
namespace {

Index checked_rows(const std::string& name, std::span<const Index> offsets) {
  if (offsets.empty() || offsets.front() != 0) {
    throw UsageError(fmt::format(
        "the offsets of '{}' must start at 0, and have one more value than there are rows", name));
  }
  const auto fall = std::ranges::is_sorted_until(offsets);
  if (fall != offsets.end()) {
    throw UsageError(fmt::format("the offsets of '{}' fall from {} to {} at position {}", name,
                                 fall[-1], *fall, fall - offsets.begin()));
  }
  return std::ssize(offsets) - 1;
}

GranuleCounts at_granules(std::span<const Index> offsets, Index granule) {
  std::vector<Index> counts;
  for (Index row = 0; row + 1 < std::ssize(offsets); row += granule) counts.push_back(offsets[row]);
  counts.push_back(offsets.back());
  return std::make_shared<const std::vector<Index>>(std::move(counts));
}

Partition by_entries(const Group& group, const std::string& name, std::span<const Index> offsets,
                     Index multiple) {
  SplitRule rule = checked_rule(checked_rows(name, offsets), multiple);
  if (offsets.back() > 0) rule.costs = at_granules(offsets, rule.granule());
  return {rule, group.balance()};
}

const Partition& not_ragged(const std::string& name, const Partition& model) {
  if (!model.is_ragged()) return model;
  throw UsageError(fmt::format("the rows of '{}' cannot be the entries of another RowMap", name));
}

const std::byte* bytes_of(const Index& value) { return reinterpret_cast<const std::byte*>(&value); }

}  // namespace

RowMapState::RowMapState(const Group& group, const std::string& name,
                         std::span<const Index> offsets, Index multiple, const Partition* model)
    : Resource(group, name),
      offsets_(
          group, name, {{checked_rows(name, offsets)}}, sizeof(Index), Halo{1},
          model != nullptr ? not_ragged(name, *model) : by_entries(group, name, offsets, multiple)),
      entries_(at_granules(offsets, offsets_.partition().rule().granule())) {
  std::vector<HostPiece<const std::byte>> pieces;
  for (const DeviceId device : group_state().local_ids()) {
    const Interval rows = offsets_.partition().rows_of(device);
    if (rows.empty()) continue;
    pieces.push_back({bytes_of(offsets[rows.begin]),
                      offsets_.shards().region(device, {rows.begin, rows.end + 1})});
  }
  upload(group_state(), name, pieces);
}

void RowMapState::follow_rebalance() {
  const Partition ragged = entries();
  for (const DeviceId device : group_state().local_ids()) {
    const Interval rows = offsets_.partition().rows_of(device);
    if (rows.empty()) continue;
    const Index end = ragged.rows_of(device).end;
    const HostPiece<const std::byte> piece{
        bytes_of(end), offsets_.shards().region(device, {rows.end, rows.end + 1})};
    upload(group_state(), name(), {&piece, 1});
  }
}

}  // namespace pk::detail
