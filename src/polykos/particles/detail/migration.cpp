#include <algorithm>
#include <cstring>

#include <polykos/comm/detail/failure.hpp>
#include <polykos/exchange/detail/row_moves.hpp>
#include <polykos/particles/detail/migration.hpp>
#include <polykos/particles/detail/row_kernels.hpp>
#include <polykos/runtime/detail/strided_transfer.hpp>

namespace pk::detail {
namespace {

Index rows_through(const Shipments& shipments, DeviceId Shipment::*end, DeviceId device) {
  Index rows = 0;
  for (const Shipment& shipment : shipments)
    rows += shipment.*end == device ? shipment.sent.size() : 0;
  return rows;
}

}  // namespace

Shipments shipments_in_order(const GroupState& group, const std::vector<Index>& starts,
                             const Partition& to) {
  Shipments shipments;
  const Interval own{to.rows_of(group.local_ids().front()).begin,
                     to.rows_of(group.local_ids().back()).end};
  for (const DeviceId from : group.ids()) {
    const Index first = starts[from.index];
    if (!group.is_local(from) && !own.overlaps({first, starts[from.index + 1]})) continue;
    for (const RowMove& move : plan_fetch(to, {first, starts[from.index + 1]}, from)) {
      const DeviceId owner = move.from;
      if (!group.is_local(from) && !group.is_local(owner)) continue;
      shipments.push_back({from,
                           {move.rows.begin - first, move.rows.end - first},
                           owner,
                           move.rows.begin - std::max(to.rows_of(owner).begin, starts.front())});
    }
  }
  return shipments;
}

void send_shipments(GroupState& group, const std::string& label, const Shipments& shipments,
                    Index row_bytes, const Regions& outboxes, const Regions& inboxes) {
  if (row_bytes == 0) return;
  std::vector<Transfer> transfers;
  transfers.reserve(shipments.size());
  for (const Shipment& shipment : shipments) {
    const Index bytes = shipment.sent.size() * row_bytes;
    const auto end_on = [&](DeviceId device, const Regions& boxes, Index row) {
      return group.is_local(device) ? boxes[device].part(row * row_bytes, bytes)
                                    : group.elsewhere(device, bytes);
    };
    transfers.push_back({end_on(shipment.from, outboxes, shipment.sent.begin),
                         {end_on(shipment.to, inboxes, shipment.slot)}});
  }
  transfer_between_kernels(group, label, std::move(transfers));
}

void migrate(const std::string& label, const Reshaping& to, const ArrayState& from,
             const Migration& migration, const Regions& rooms) {
  GroupState& group = from.group_state();
  const std::vector<DeviceId> devices = from.group().local_devices();
  const Index row_bytes = from.row_bytes();
  const auto packed = [&](const Region& room, DeviceId Shipment::*end, DeviceId device) {
    return room.part(0, rows_through(migration.shipments, end, device) * row_bytes);
  };
  for (const DeviceId device : devices) {
    emit_row_copy(label, from, packed(rooms[device], &Shipment::from, device),
                  from.shards().own_region(device), migration.picks[device]);
  }
  to.install();
  const ArrayState& array = to.array();
  const auto filled = [&](DeviceId device) {
    const Index first = array.partition().rows_of(device).begin;
    return array.shards().region(
        device, {first, first + rows_through(migration.shipments, &Shipment::to, device)});
  };
  if (group.size() == 1) return emit_row_copy(label, array, filled({0}), rooms[{0}]);

  // The shards are the inboxes, so that no device needs a third copy.
  const bool has_planes = array.shape().planes() > 1;
  Regions inboxes(group);
  for (const DeviceId device : devices) {
    const BufferPtr& buffer = array.shards().buffer(device);
    if (has_planes) emit_turnover(group, buffer);
    inboxes[device] = has_planes ? packed(whole(buffer), &Shipment::to, device) : filled(device);
  }
  send_shipments(group, label, migration.shipments, row_bytes, rooms, inboxes);
  for (const DeviceId device : devices) {
    if (!has_planes && !migration.order[device].buffer) continue;
    const Region ordered = packed(rooms[device], &Shipment::to, device);
    emit_row_copy(label, array, ordered, inboxes[device], migration.order[device]);
    if (has_planes) emit_turnover(group, array.shards().buffer(device));
    emit_row_copy(label, array, filled(device), ordered);
  }
}

Index room_to_keep_rows(const Reshaping& next, DeviceId device) {
  if (next.is_in_place()) return 0;
  const ArrayState& array = next.array();
  const Interval kept{0, std::min(array.rows(), next.partition().rows())};
  return std::max(array.partition().rows_of(device).intersection(kept).size(),
                  next.partition().rows_of(device).intersection(kept).size()) *
         array.row_bytes();
}

void keep_rows(const std::string& label, const Reshaping& next, const Regions& rooms) {
  if (next.is_in_place()) return next.install();
  const ArrayState& array = next.array();
  std::vector<Index> starts{0};
  for (const DeviceId device : array.group_state().ids()) {
    starts.push_back(std::min(array.partition().rows_of(device).end, next.partition().rows()));
  }
  Migration migration(array.group_state());
  migration.shipments = shipments_in_order(array.group_state(), starts, next.partition());
  migrate(label, next, array, migration, rooms);
}

std::vector<Index> ask_devices(const Group& group, Index each,
                               const std::function<void(DeviceId, const Region&)>& emit) {
  GroupState& state = *Internals::state(group);
  std::vector<Region> answers;
  for (const DeviceId device : group.local_devices()) {
    answers.push_back(state.router().staging().next(device, each * Index{sizeof(Index)}));
    emit(device, answers.back());
  }
  std::vector<Index> own(answers.size() * each);
  together(group.ranks(), [&] {
    for (std::size_t k = 0; k < answers.size(); ++k) {
      state.await(answers[k], Usage::read);
      std::memcpy(&own[k * each], answers[k].data(), answers[k].size());
    }
  });
  return group.ranks().all_gather<Index>(own);
}

void secure(const Group& group, const std::function<void()>& allocate) {
  together(group.ranks(), [&] {
    Internals::state(group)->router().prove_near_routes();
    allocate();
  });
}

}  // namespace pk::detail
