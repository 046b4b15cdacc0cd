#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include <polykos/exchange/detail/box_moves.hpp>
#include <polykos/exchange/exchange.hpp>
#include <polykos/runtime/detail/strided_transfer.hpp>

namespace pk::detail {
namespace {

// The table holds the rows in C order.
void broadcast_boxes(const ReplicatedState& to, const ArrayState& from, Interval rows) {
  GroupState& group = to.group_state();
  const std::string label = "broadcast " + to.name();
  Box all = box_of(from.extents(), from.name(), from.shape().rank);
  all.along[from.shape().split] = rows;
  const Index width = from.element_bytes();
  const auto room = [&](DeviceId device) {
    return group.scratch().packing(device, 2 * to.bytes());
  };
  for (const DeviceId source : group.ids()) {
    const Box box = common_part(all, from.box_on(source));
    if (box.size() == 0) continue;
    Transfer transfer{pack_box(label, from, source, box, room(source)), {}};
    for (const DeviceId device : group.ids()) {
      transfer.to.push_back(room(device).part(to.bytes(), transfer.from.size()));
    }
    group.transfer(label, {&transfer, 1});
    for (const DeviceId device : group.ids()) {
      Region corner = to.region(device);
      corner.shift = corner_offset(all, box) * width;
      group.emit(box_operation({device, Lane::upload}, label, corner, transfer.to[device.index],
                               box_copy(box, c_order_strides(all), c_order_strides(box), width)));
    }
  }
}

std::vector<Transfer> transfers_of(const Shards& to, const Shards& from,
                                   std::span<const RowMove> moves) {
  std::vector<Transfer> transfers;
  for (const RowMove& move : moves) {
    add_transfer(transfers, from.region(move.from, move.rows), to.region(move.to, move.rows_there));
  }
  return transfers;
}

void move_halo(ArrayState& array, const std::string& label) {
  std::vector<Transfer> transfers =
      transfers_of(array.shards(), array.shards(), plan_halo(array.partition(), array.halo()));
  // A kernel claims a field's whole shard, so no part of it could overlap the copies.
  const bool is_field = array.hooks() != nullptr;
  if (is_field) return transfer_between_kernels(array.group_state(), label, std::move(transfers));
  array.group_state().transfer(label, transfers);
}

void move_to_new_shards(ArrayState& array, const char* action, Partition partition,
                        Index halo_room) {
  array.drop_spare();
  Shards shards(array.group_state(), array.name(), std::move(partition), array.shape(),
                array.element_bytes(), halo_room);
  move_rows(array.group_state(), action + array.name(), shards, array.shards(),
            plan_redistribution(array.partition(), shards.partition()));
  array.replace_shards(std::move(shards));
}

}  // namespace

void add_transfer(std::vector<Transfer>& transfers, const Region& from, const Region& to) {
  auto same = std::ranges::find_if(transfers, [&](const Transfer& transfer) {
    return transfer.from.buffer == from.buffer && transfer.from.bytes == from.bytes;
  });
  if (same == transfers.end()) same = transfers.insert(same, {from, {}});
  same->to.push_back(to);
}

void move_rows(GroupState& group, const std::string& label, const Shards& to, const Shards& from,
               std::span<const RowMove> moves) {
  group.transfer(label, transfers_of(to, from, moves));
}

void exchange_halo(ArrayState& array, const char* remark) {
  if (array.halo().width == 0) {
    throw UsageError(fmt::format(
        "exchange_halo: '{}' has no halo; make the array with pk::Halo{{width}}", array.name()));
  }
  array.group_state().note({"exchange_halo", {array.as_argument()}});
  CallCache& calls = array.group_state().calls();
  calls.run(calls.takes(array.size())
                ? CallKey{key_word(&type_tag<Halo>), array.id(), key_word(remark)}
                : CallKey{},
            [&] { move_halo(array, "exchange_halo " + array.name() + remark); });
  array.mark_halo_fresh();
}

void deepen_halo(ArrayState& array, Index rows) {
  if (rows <= array.halo_room()) return;
  const bool had_fresh_halo = array.is_halo_fresh();
  move_to_new_shards(array, "deepen the halo of ", array.partition(), rows);
  if (had_fresh_halo) exchange_halo(array);
}

void all_gather(ArrayState& array) {
  GroupState& group = array.group_state();
  group.note({"all_gather", {array.as_argument()}});
  const std::vector<BufferPtr>& replicas = array.replicas();
  std::vector<Transfer> transfers;
  for (const DeviceId device : group.ids()) {
    if (replicas.empty()) break;
    Transfer& transfer = transfers.emplace_back(Transfer{array.shards().own_region(device), {}});
    for (const DeviceId holder : group.ids()) {
      transfer.to.push_back(array.replica_region(holder, array.partition().rows_of(device)));
    }
  }
  group.transfer("all_gather " + array.name(), transfers);
  array.mark_replicas_fresh();
}

void redistribute(ArrayState& array, std::span<const double> weights) {
  require_valid_weights(weights, array.group().size());
  redistribute(array, array.group(), array.partition().resplit(weights));
}

void redistribute(ArrayState& array, const Group& target, Partition partition) {
  GroupState& group = array.group_state();
  group.require_outside_step("redistributes", array.name());
  if (Internals::state(target).get() != &group || partition.rows() != array.rows()) {
    throw UsageError(fmt::format("redistribute: '{}' needs a split of {} rows on its own group",
                                 array.name(), array.rows()));
  }
  if (partition == array.partition()) return;
  move_to_new_shards(array, "redistribute ", std::move(partition), array.halo_room());
}

void broadcast(ReplicatedState& to, const ArrayState& from, Index first_row) {
  to.require_same_group(from, "broadcast");
  const Index rows = from.row_size() == 0 ? 0 : to.count() / from.row_size();
  if (rows * from.row_size() != to.count() || first_row < 0 || first_row > from.rows() - rows) {
    throw UsageError(fmt::format(
        "broadcast: the {} elements of '{}' are not whole rows of '{}' from row {}; it has {} rows "
        "of {}",
        to.count(), to.name(), from.name(), first_row, from.rows(), from.row_size()));
  }
  GroupState& group = to.group_state();
  group.require_stoppable_step("has a broadcast into", to.name());
  group.note({"broadcast", {to.as_argument(), from.as_argument()}, {first_row}});
  to.mark_written();
  if (!from.shape().is_in_file_order())
    return broadcast_boxes(to, from, {first_row, first_row + rows});
  std::vector<Transfer> transfers;
  for (const RowMove& move : plan_fetch(from.partition(), {first_row, first_row + rows}, {})) {
    Transfer& transfer =
        transfers.emplace_back(Transfer{from.shards().region(move.from, move.rows), {}});
    const Index offset = (move.rows.begin - first_row) * from.row_bytes();
    for (const DeviceId device : group.ids()) {
      transfer.to.push_back(to.region(device).part(offset, transfer.from.size()));
    }
  }
  group.transfer("broadcast " + to.name(), transfers);
}

void broadcast(ReplicatedState& table, DeviceId from) {
  GroupState& group = table.group_state();
  group.info(from);
  group.note({"broadcast", {table.as_argument()}, {from.index}});
  Transfer transfer{table.region(from), {}};
  for (const DeviceId device : group.ids()) {
    if (device != from) transfer.to.push_back(table.region(device));
  }
  group.transfer("broadcast " + table.name(), {&transfer, 1});
  table.mark_written();
}

}  // namespace pk::detail
