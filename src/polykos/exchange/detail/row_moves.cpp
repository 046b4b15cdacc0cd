#include <algorithm>

#include <polykos/exchange/detail/row_moves.hpp>

namespace pk::detail {
namespace {

/// Adds the moves that have a local end.
void append(std::vector<RowMove>& moves, const std::vector<RowMove>& more, Interval local) {
  const auto is_local = [&](DeviceId device) {
    return local.contains({device.index, device.index + 1});
  };
  for (const RowMove& move : more) {
    if (is_local(move.from) || is_local(move.to)) moves.push_back(move);
  }
}

Interval rows_of_all(const Partition& partition, Interval devices) {
  return {partition.rows_of({static_cast<int>(devices.begin)}).begin,
          partition.rows_of({static_cast<int>(devices.end) - 1}).end};
}

/// The local devices and those whose halos may reach their rows, in order.
std::vector<DeviceId> neighbourhood(const Partition& partition, Halo halo, Interval local) {
  const Interval own = rows_of_all(partition, local);
  const Index count = partition.devices();
  // A device beyond the ends is one from the far end, whose rows count from there.
  const auto reaches_own = [&](Index device) {
    const Index lap = device < 0 ? -1 : device >= count ? 1 : 0;
    if (own.empty() || (lap != 0 && halo.ends == Ends::fixed)) return false;
    const Interval rows = partition.rows_of({static_cast<int>(device - lap * count)});
    const Index shift = lap * partition.rows();
    return rows.begin + shift - halo.width < own.end && rows.end + shift + halo.width > own.begin;
  };
  Interval near = local;
  while (near.size() < count && reaches_own(near.begin - 1)) --near.begin;
  while (near.size() < count && reaches_own(near.end)) ++near.end;
  std::vector<DeviceId> devices;
  devices.reserve(near.size());
  for (Index device = near.begin; device < near.end; ++device) {
    devices.push_back({static_cast<int>(wrap(device, count))});
  }
  std::ranges::sort(devices, {}, &DeviceId::index);
  return devices;
}

}  // namespace

std::vector<RowMove> plan_fetch(const Partition& partition, Interval wanted, DeviceId to) {
  std::vector<RowMove> moves;
  for (Index next = wanted.begin; next < wanted.end;) {
    const Index row = wrap(next, partition.rows());
    const DeviceId owner = partition.owner_of(row);
    const Index count = std::min(wanted.end - next, partition.rows_of(owner).end - row);
    moves.push_back({owner, {row, row + count}, to, {next, next + count}});
    next += count;
  }
  return moves;
}

std::vector<RowMove> plan_halo(const Partition& partition, Halo halo, Interval local) {
  std::vector<RowMove> moves;
  if (partition.rows() == 0) return moves;
  for (const DeviceId device : neighbourhood(partition, halo, local)) {
    const Interval own = partition.rows_of(device);
    if (!partition.has_halos_on(device)) continue;
    for (Interval side :
         {Interval{own.begin - halo.width, own.begin}, Interval{own.end, own.end + halo.width}}) {
      if (halo.ends == Ends::fixed) side = side.intersection({0, partition.rows()});
      append(moves, plan_fetch(partition, side, device), local);
    }
  }
  return moves;
}

std::vector<RowMove> plan_redistribution(const Partition& from, const Partition& to,
                                         Interval local) {
  std::vector<RowMove> moves;
  for (DeviceId device{static_cast<int>(local.begin)}; device.index < local.end; ++device.index) {
    append(moves, plan_fetch(from, to.rows_of(device), device), local);
    for (const RowMove& back : plan_fetch(to, from.rows_of(device), device)) {
      if (local.contains({back.from.index, back.from.index + 1})) continue;
      moves.push_back({device, back.rows, back.from, back.rows});
    }
  }
  return moves;
}

}  // namespace pk::detail
