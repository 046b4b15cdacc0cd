#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <utility>

#include <polykos/comm/detail/collectives.hpp>
#include <polykos/runtime/detail/rank_devices.hpp>
#include <polykos/support/error.hpp>

namespace pk::detail {
namespace {

std::vector<int> first_devices(const Ranks& ranks, int own_count) {
  std::vector<int> firsts = ranks.each(own_count);
  firsts.push_back(0);
  Index total = 0;
  for (int& first : firsts) total += std::exchange(first, static_cast<int>(total));
  if (total <= max_devices) return firsts;
  throw UsageError(
      fmt::format("a group has at most {} devices, and the {} ranks have {}; --devices counts "
                  "each rank's own",
                  max_devices, ranks.size(), total));
}

}  // namespace

DeviceLists::DeviceLists(const Ranks& ranks, const std::vector<DeviceInfo>& own) {
  if (ranks.size() == 1) return;
  auto list = nlohmann::json::array();
  for (const DeviceInfo& info : own) {
    list.push_back({info.kind, info.name, info.uuid, info.gpu, info.sms, info.pci_address});
  }
  const std::string line = list.dump();
  starts_ = ranks.each(static_cast<int>(line.size()));
  starts_.push_back(0);
  int total = 0;
  for (int& start : starts_) total += std::exchange(start, total);
  text_.resize(total);
  text_.replace(starts_[ranks.rank()], line.size(), line);
  gather_in_rounds(ranks, halvings(ranks), reinterpret_cast<std::byte*>(text_.data()),
                   [this](Index rank) { return starts_[rank]; });
}

std::vector<DeviceInfo> DeviceLists::of(int rank) const {
  std::vector<DeviceInfo> list;
  for (const auto& row :
       nlohmann::json::parse(text_.begin() + starts_[rank], text_.begin() + starts_[rank + 1])) {
    list.push_back({row[0], row[1], row[2], row[3], row[4], rank, row[5]});
  }
  return list;
}

RankDevices::RankDevices(const Ranks& ranks, const std::vector<DeviceInfo>& own)
    : ranks_(ranks),
      first_device_(first_devices(ranks, static_cast<int>(own.size()))),
      lists_(ranks, own) {}

int RankDevices::rank_of(DeviceId device) const {
  const auto next = std::ranges::upper_bound(first_device_, device.index);
  return static_cast<int>(next - first_device_.begin()) - 1;
}

const DeviceInfo& RankDevices::info(DeviceId device) const {
  const int rank = rank_of(device);
  const std::lock_guard lock(mutex_);
  std::vector<DeviceInfo>& list = read_lists_[rank];
  if (list.empty()) list = lists_.of(rank);
  return list[device.index - first_device_[rank]];
}

std::vector<std::vector<std::size_t>> share_out(const std::vector<std::vector<std::string>>& seen) {
  std::vector<std::vector<std::size_t>> owned(seen.size());
  std::map<std::string, int> users;
  std::vector<std::size_t> order(seen.size());
  for (std::size_t rank = 0; rank < seen.size(); ++rank) order[rank] = rank;
  // Those with the least choice go first. In its first turn, a rank takes a GPU even if it is
  // taken.
  std::ranges::stable_sort(order, {}, [&](std::size_t rank) { return seen[rank].size(); });
  bool any_took = true;
  while (std::exchange(any_took, false)) {
    for (const std::size_t rank : order) {
      const auto least = std::ranges::min_element(
          seen[rank], {}, [&](const std::string& uuid) { return users[uuid]; });
      if (least == seen[rank].end() || (users[*least] > 0 && !owned[rank].empty())) continue;
      ++users[*least];
      owned[rank].push_back(least - seen[rank].begin());
      any_took = true;
    }
  }
  return owned;
}

std::vector<DeviceInfo> own_gpus(const Ranks& ranks, const std::vector<DeviceInfo>& seen) {
  std::vector<std::vector<std::string>> uuids;
  const DeviceLists lists(ranks, seen);
  for (int rank = 0; rank < ranks.size(); ++rank) {
    std::ranges::transform(lists.of(rank), std::back_inserter(uuids.emplace_back()),
                           &DeviceInfo::uuid);
  }
  const auto owned = share_out(uuids);
  std::vector<DeviceInfo> own;
  for (const std::size_t position : owned[ranks.rank()]) own.push_back(seen[position]);
  return own;
}

}  // namespace pk::detail
