#include <algorithm>
#include <iterator>
#include <utility>
#include <vector>

#include <polykos/runtime/detail/strided_transfer.hpp>

namespace pk::detail {
namespace {

DeviceId holder_of(const Region& region) { return region.buffer->place().device; }

Index packed_room(const Region& region) { return divide_up(region.total_size(), 256) * 256; }

Operation direct_copy(Lane lane, const std::string& label, const Region& to, const Region& from) {
  Operation operation = planes_operation({holder_of(to), lane}, label, to, from);
  Copy& copy = std::get<Copy>(operation.action);
  copy.by_kernel = true;
  if (holder_of(to) != holder_of(from)) copy.route = name_of(Route::peer);
  return operation;
}

}  // namespace

void JoinedCopies::add(Operation copy) {
  std::vector<Operation>& kernels = kernels_[copy.queue.device.index];
  const auto parts_of = [](Operation & kernel) -> auto& {
    return std::get<Copy>(kernel.action).joined;
  };
  if (kernels.empty() || 1 + std::ssize(parts_of(kernels.back())) == PlacedBox::most_at_once) {
    return kernels.push_back(std::move(copy));
  }
  parts_of(kernels.back()).push_back(std::get<Copy>(std::move(copy.action)));
  std::ranges::move(copy.accesses, std::back_inserter(kernels.back().accesses));
}

void JoinedCopies::emit(GroupState& group) {
  for (auto& [device, kernels] : std::exchange(kernels_, {})) {
    for (Operation& kernel : kernels) group.emit(std::move(kernel));
  }
}

void transfer_between_kernels(GroupState& group, const std::string& label,
                              std::vector<Transfer> transfers) {
  JoinedCopies kernels;
  for (Transfer& transfer : transfers) {
    if (transfer.from.total_size() == 0) continue;
    std::erase_if(transfer.to, [&](const Region& to) {
      if (group.router().route(holder_of(transfer.from), holder_of(to)) != Route::peer)
        return false;
      kernels.add(direct_copy(Lane::compute, label, to, transfer.from));
      return true;
    });
  }
  group.transfer(label, transfers);
  kernels.emit(group);
}

void transfer_planes(GroupState& group, const std::string& label,
                     std::span<const Transfer> transfers) {
  const Index long_plane = group.is_simulated() ? 1024 : Index{1} << 20;
  std::vector<Transfer> plain;
  std::vector<Transfer> indirect;
  std::map<int, Index> room;
  for (const Transfer& transfer : transfers) {
    const Region& from = transfer.from;
    if (from.total_size() == 0) continue;
    if (from.planes == 1 || from.size() >= long_plane) {
      for (Index plane = 0; plane < from.planes; ++plane) {
        Transfer& one = plain.emplace_back(Transfer{from.plane(plane), {}});
        for (const Region& to : transfer.to) one.to.push_back(to.plane(plane));
      }
      continue;
    }
    std::vector<Region>& far = indirect.emplace_back(Transfer{from, {}}).to;
    for (const Region& to : transfer.to) {
      if (group.router().route(holder_of(from), holder_of(to)) != Route::peer) {
        far.push_back(to);
        room[holder_of(to).index] += packed_room(to);
        continue;
      }
      group.emit(direct_copy(Lane::upload, label, to, from));
    }
    if (!far.empty()) room[holder_of(from).index] += packed_room(from);
  }

  std::map<int, Index> used;
  const auto packed = [&](const Region& region) {
    const DeviceId device = holder_of(region);
    const Index offset =
        std::exchange(used[device.index], used[device.index] + packed_room(region));
    return group.scratch().packing(device, room[device.index]).part(offset, region.total_size());
  };
  std::vector<Operation> unpacking;
  for (const auto& [from, far, prefers_kernel] : indirect) {
    if (far.empty()) continue;
    Transfer& one = plain.emplace_back(Transfer{packed(from), {}});
    group.emit(planes_operation({holder_of(from), Lane::download}, label, one.from, from));
    for (const Region& to : far) {
      one.to.push_back(packed(to));
      unpacking.push_back(
          planes_operation({holder_of(to), Lane::upload}, label, to, one.to.back()));
    }
  }
  group.transfer(label, plain);
  for (Operation& copy : unpacking) group.emit(std::move(copy));
}

}  // namespace pk::detail
