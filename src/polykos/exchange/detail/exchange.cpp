#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include <polykos/exchange/detail/box_moves.hpp>
#include <polykos/exchange/detail/halo_moves.hpp>
#include <polykos/exchange/exchange.hpp>
#include <polykos/runtime/detail/strided_transfer.hpp>

namespace pk::detail {
namespace {

/// A rank that does not send needs to know only its own receivers.
const std::vector<DeviceId>& receivers_from(const GroupState& group, DeviceId source) {
  return group.is_local(source) ? group.ids() : group.local_ids();
}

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
  for (const DeviceId source : from.shards().owners_of(all)) {
    const Box box = common_part(all, from.box_on(source));
    Transfer transfer{pack_box(label, from, source, box, room(source)), {}};
    for (const DeviceId device : receivers_from(group, source)) {
      transfer.to.push_back(room(device).part(to.bytes(), transfer.from.size()));
    }
    group.transfer(label, {&transfer, 1});
    for (const DeviceId device : group.local_ids()) {
      Region corner = to.region(device);
      corner.shift = corner_offset(all, box) * width;
      group.emit(box_operation({device, Lane::upload}, label, corner,
                               room(device).part(to.bytes(), transfer.from.size()),
                               box_copy(box, c_order_strides(all), c_order_strides(box), width)));
    }
  }
}

// In the order of their sources, on which all ranks agree whichever moves they know of.
std::vector<Transfer> transfers_of(const Shards& to, const Shards& from,
                                   std::vector<RowMove> moves) {
  const auto source_of = [](const RowMove& move) {
    return std::tuple(move.from.index, move.rows.begin, move.rows.end);
  };
  std::ranges::sort(moves, {}, [&](const RowMove& move) {
    return std::tuple(source_of(move), move.to.index, move.rows_there.begin);
  });
  std::vector<Transfer> transfers;
  transfers.reserve(moves.size());
  for (std::size_t k = 0; k < moves.size(); ++k) {
    const RowMove& move = moves[k];
    if (k == 0 || source_of(moves[k - 1]) != source_of(move)) {
      transfers.push_back({from.region(move.from, move.rows), {}});
    }
    transfers.back().to.push_back(to.region(move.to, move.rows_there));
  }
  return transfers;
}

void move_declared_halo(ArrayState& array, const std::string& label) {
  const Shards& shards = array.shards();
  const bool is_field = array.hooks() != nullptr;
  if (!is_field || array.shape().is_boxes()) {
    return move_halo(label, shards, BoxHalo::of(array.halo(), array.shape()));
  }
  // A kernel claims a field's whole shard, so no part of it could overlap the copies.
  GroupState& group = array.group_state();
  transfer_between_kernels(
      group, label,
      transfers_of(shards, shards,
                   plan_halo(array.partition(), array.halo(), group.executor().local_devices())));
}

void move_to_new_shards(ArrayState& array, const char* action, Decomposition decomposition,
                        Index halo_room) {
  array.drop_spare();
  Shards shards(array.group_state(), array.name(), std::move(decomposition), array.shape(),
                array.element_bytes(), halo_room);
  move_elements(action + array.name(), shards, array.shards());
  array.replace_shards(std::move(shards));
}

void split_again(ArrayState& array, Decomposition decomposition) {
  array.group_state().require_outside_step("redistributes", array.name());
  if (decomposition == array.decomposition()) return;
  move_to_new_shards(array, "redistribute ", std::move(decomposition), array.halo_room());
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
               std::vector<RowMove> moves) {
  group.transfer(label, transfers_of(to, from, std::move(moves)));
}

void exchange_halo(ArrayState& array, const char* remark) {
  if (array.halo().width == 0) {
    throw UsageError(fmt::format(
        "exchange_halo: '{}' has no halo; make the array with pk::Halo{{width}}", array.name()));
  }
  array.group_state().note({"exchange_halo", {array.as_argument()}});
  CallCache& calls = array.group_state().calls();
  calls.run(calls.takes(array.size(), Waits::few)
                ? CallKey{key_word(&type_tag<Halo>), array.id(), key_word(remark)}
                : CallKey{},
            Waits::few,
            [&] { move_declared_halo(array, "exchange_halo " + array.name() + remark); });
  array.mark_halo_fresh();
}

void deepen_halo(ArrayState& array, Index rows) {
  if (rows <= array.halo_room()) return;
  const bool had_fresh_halo = array.is_halo_fresh();
  move_to_new_shards(array, "deepen the halo of ", array.decomposition(), rows);
  if (had_fresh_halo) exchange_halo(array);
}

void redistribute(ArrayState& array, std::span<const double> weights) {
  require_valid_weights(weights, array.group().size());
  split_again(array, array.decomposition().resplit(weights));
}

void redistribute(ArrayState& array, const Group& target, Partition partition) {
  GroupState& group = array.group_state();
  if (Internals::state(target).get() != &group || partition.rows() != array.partition().rows()) {
    throw UsageError(fmt::format("redistribute: '{}' needs a split of {} rows on its own group",
                                 array.name(), array.rows()));
  }
  split_again(array, std::move(partition));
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
    for (const DeviceId device : receivers_from(group, move.from)) {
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
  for (const DeviceId device : receivers_from(group, from)) {
    if (device != from) transfer.to.push_back(table.region(device));
  }
  group.transfer("broadcast " + table.name(), {&transfer, 1});
  table.mark_written();
}

}  // namespace pk::detail
