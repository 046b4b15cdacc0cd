#include <algorithm>
#include <iterator>
#include <utility>
#include <vector>

#include <polykos/runtime/detail/strided_transfer.hpp>

namespace pk::detail {
namespace {

Index packed_room(const Region& region) { return divide_up(region.total_size(), 256) * 256; }

Operation direct_copy(Lane lane, const std::string& label, const Region& to, const Region& from) {
  Operation operation = planes_operation({to.device(), lane}, label, to, from);
  Copy& copy = std::get<Copy>(operation.action);
  copy.by_kernel = true;
  if (to.device() != from.device()) copy.route = name_of(Route::peer);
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
      if (group.router().route(transfer.from.device(), to.device()) != Route::peer) return false;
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
      if (group.router().route(from.device(), to.device()) != Route::peer) {
        far.push_back(to);
        room[to.device().index] += packed_room(to);
        continue;
      }
      group.emit(direct_copy(Lane::upload, label, to, from));
    }
    if (!far.empty()) room[from.device().index] += packed_room(from);
  }

  std::map<int, Index> used;
  const auto packed = [&](const Region& region) {
    const DeviceId device = region.device();
    const Index offset =
        std::exchange(used[device.index], used[device.index] + packed_room(region));
    return group.scratch().packing(device, room[device.index]).part(offset, region.total_size());
  };
  std::vector<Operation> unpacking;
  for (const auto& [from, far, prefers_kernel] : indirect) {
    if (far.empty()) continue;
    Transfer& one = plain.emplace_back(Transfer{packed(from), {}});
    group.emit(planes_operation({from.device(), Lane::download}, label, one.from, from));
    for (const Region& to : far) {
      one.to.push_back(packed(to));
      unpacking.push_back(planes_operation({to.device(), Lane::upload}, label, to, one.to.back()));
    }
  }
  group.transfer(label, plain);
  for (Operation& copy : unpacking) group.emit(std::move(copy));
}

}  // namespace pk::detail
