#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <utility>

#include <polykos/backend/mpi/spread_backend.hpp>
#include <polykos/runtime/detail/rank_devices.hpp>
#include <polykos/support/error.hpp>

namespace pk::detail {
namespace {

std::vector<std::vector<DeviceInfo>> lists_of_all(const Ranks& ranks,
                                                  const std::vector<DeviceInfo>& own) {
  auto list = nlohmann::json::array();
  for (const DeviceInfo& info : own) {
    list.push_back({info.kind, info.name, info.uuid, info.gpu, info.sms, info.pci_address});
  }
  const std::string text = list.dump();
  std::vector<std::vector<DeviceInfo>> lists;
  for (const Ranks::Bytes& theirs :
       ranks.all_to_all(std::vector(ranks.size(), std::as_bytes(std::span(text))))) {
    const int rank = static_cast<int>(lists.size());
    std::vector<DeviceInfo>& infos = lists.emplace_back();
    const auto* characters = reinterpret_cast<const char*>(theirs.data());
    for (const auto& row : nlohmann::json::parse(characters, characters + theirs.size())) {
      infos.push_back({row[0], row[1], row[2], row[3], row[4], rank, row[5]});
    }
  }
  return lists;
}

}  // namespace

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
  for (const std::vector<DeviceInfo>& list : lists_of_all(ranks, seen)) {
    std::ranges::transform(list, std::back_inserter(uuids.emplace_back()), &DeviceInfo::uuid);
  }
  const auto owned = share_out(uuids);
  std::vector<DeviceInfo> own;
  for (const std::size_t position : owned[ranks.rank()]) own.push_back(seen[position]);
  return own;
}

std::unique_ptr<Backend> spread_over(const Ranks& ranks, std::unique_ptr<Backend> local) {
  if (ranks.size() == 1) return local;
  std::vector<DeviceInfo> all;
  for (const std::vector<DeviceInfo>& list : lists_of_all(ranks, local->devices())) {
    all.insert(all.end(), list.begin(), list.end());
  }
  if (all.size() > max_devices) {
    throw UsageError(
        fmt::format("a group has at most {} devices, and the {} ranks have {}; --devices counts "
                    "each rank's own",
                    max_devices, ranks.size(), all.size()));
  }
  const auto first = std::ranges::find(all, ranks.rank(), &DeviceInfo::rank) - all.begin();
  return make_spread_backend(std::move(local), std::move(all), static_cast<int>(first));
}

}  // namespace pk::detail
