#include <algorithm>
#include <set>

#include <polykos/exchange/detail/far_rows.hpp>

namespace pk::detail {
namespace {

Index total_of(const Amounts& amounts) {
  Index total = 0;
  for (const auto& [rank, amount] : amounts) total += amount;
  return total;
}

/// Adds the requests of some of a device's indices. Those out of range are for its kernel to
/// report.
void add_requests(const std::string& label, const LocalShards& indices, const Partition& owners,
                  DeviceId device, Interval positions, RowRequests& requests) {
  GroupState& group = *indices.group;
  constexpr Index width = sizeof(Index);
  const Index skipped = positions.begin - indices.partition.rows_of(device).begin;
  const Region list = group.scratch().parcel(Scratch::Parcel::list, positions.size() * width);
  group.emit(copy_operation({device, Lane::download}, label, list,
                            indices.regions[device].part(skipped * width, list.size())));
  group.executor().await(list, Usage::read);

  const auto rows_of = [&](Interval devices) {
    return Interval{owners.rows_of({static_cast<int>(devices.begin)}).begin,
                    owners.rows_of({static_cast<int>(devices.end) - 1}).end};
  };
  const Interval near = rows_of(group.near(device));
  const Index all_rows = owners.rows();
  const Index* rows = list.buffer->data<Index>();
  // The last owner is often the next one too.
  Interval last_rows;
  std::vector<RowRequest>* last = nullptr;
  for (Index position = positions.begin; position < positions.end; ++position) {
    const Index row = *rows++;
    if (row < 0 || row >= all_rows || (row >= near.begin && row < near.end)) continue;
    if (last == nullptr || row < last_rows.begin || row >= last_rows.end) {
      const int rank = group.rank_of(owners.owner_of(row));
      last_rows = rows_of(group.devices_of({rank, rank + 1}));
      last = &requests[rank];
    }
    last->push_back({row, position});
  }
}

void copy_rows(const std::string& label, const LocalShards& shards, std::span<const Index> rows,
               const Region& packed, const PerDevice<StopFlag>* stop_flags) {
  std::map<int, std::vector<Index>> pairs;
  for (Index place = 0; place < std::ssize(rows);) {
    const DeviceId owner = shards.partition.owner_of(rows[place]);
    const Interval own = shards.partition.rows_of(owner);
    std::vector<Index>& list = pairs[owner.index];
    for (; place < std::ssize(rows) && own.contains({rows[place], rows[place] + 1}); ++place) {
      list.push_back(rows[place] - own.begin);
      list.push_back(place);
    }
  }
  std::vector<Index> all;
  for (const auto& [device, list] : pairs) all.insert(all.end(), list.begin(), list.end());
  const Region lists = pinned_list(*shards.group, all);
  Index done = 0;
  for (const auto& [device, list] : pairs) {
    const Region own = lists.part(done, std::ssize(list) * Index{sizeof(Index)});
    done += own.size();
    emit_row_copies(label, shards, {device}, own, packed,
                    stop_flags != nullptr ? &(*stop_flags)[{device}] : nullptr);
  }
}

}  // namespace

LocalShards::LocalShards(const ArrayState& array)
    : group(&array.group_state()),
      partition(array.partition()),
      regions(group->local_devices()),
      row_bytes(array.row_bytes()),
      run_bytes(array.shape().run_size() * array.element_bytes()) {
  for (const DeviceId device : group->local_ids()) {
    regions[device] = array.shards().own_region(device);
  }
}

// Simulated devices take few, so that small tests meet several batches.
Index rows_at_once(const GroupState& group, Index row_bytes) {
  return divide_up(group.is_simulated() ? 4096 : Index{16} << 20, row_bytes + Index{sizeof(Index)});
}

bool for_each_batch(const Ranks& ranks, const RowRequests& requests, Index most_rows, bool has_more,
                    const std::function<void(const RowBatch&)>& visit) {
  Amounts outgoing;
  for (const auto& [rank, list] : requests) outgoing[rank] = std::ssize(list);
  const Amounts incoming = announce(ranks, outgoing);
  struct Need {
    Index batches;
    Index has_more;
  };
  const Need need =
      ranks.all_reduce(Need{divide_up(std::max(total_of(outgoing), total_of(incoming)), most_rows),
                            has_more ? 1 : 0},
                       [](Need a, Need b) {
                         return Need{std::max(a.batches, b.batches), a.has_more | b.has_more};
                       });

  for (Index turn = 0; turn < need.batches; ++turn) {
    const auto share_of = [&](Index count) {
      const Index each = divide_up(count, need.batches);
      return Interval{std::min(count, turn * each), std::min(count, (turn + 1) * each)};
    };
    RowBatch batch;
    std::vector<Index> named;
    for (const auto& [rank, list] : requests) {
      const Interval share = share_of(std::ssize(list));
      batch.outgoing[rank] = share.size();
      for (Index k = share.begin; k < share.end; ++k) {
        named.push_back(list[k].row);
        batch.origins.push_back(list[k].origin);
      }
    }
    for (const auto& [rank, count] : incoming) batch.incoming[rank] = share_of(count).size();
    batch.rows.resize(total_of(batch.incoming));
    exchange_items(ranks, sizeof(Index), batch.outgoing, std::as_bytes(std::span(named)).data(),
                   batch.incoming, std::as_writable_bytes(std::span(batch.rows)).data());
    visit(batch);
  }
  return need.has_more != 0;
}

void for_each_batch(const std::string& label, const LocalShards& indices, const LocalShards& owners,
                    const std::function<void(const RowBatch&)>& visit) {
  GroupState& group = *indices.group;
  const Index most = rows_at_once(group, owners.row_bytes);
  // Wide rows make small batches, for which one look at the indices is enough.
  const Index rows_a_look = rows_at_once(group, 0);
  bool has_more = true;
  for (Index done = 0; has_more; done += rows_a_look) {
    RowRequests requests;
    has_more = false;
    for (const DeviceId device : group.local_ids()) {
      const Interval own = indices.partition.rows_of(device);
      const Interval positions =
          own.intersection({own.begin + done, own.begin + done + rows_a_look});
      if (!positions.empty())
        add_requests(label, indices, owners.partition, device, positions, requests);
      has_more |= positions.end < own.end;
    }
    has_more = for_each_batch(group.ranks(), requests, most, has_more, visit);
  }
}

Region pinned_list(GroupState& group, std::span<const Index> values) {
  Region list = group.scratch().parcel(Scratch::Parcel::list, std::ssize(std::as_bytes(values)));
  group.executor().await(list, Usage::write);
  std::ranges::copy(values, list.buffer->data<Index>());
  return list;
}

std::vector<DeviceId> owners_of(const Partition& partition, std::span<const Index> rows) {
  std::set<int> found;
  Interval last;
  for (const Index row : rows) {
    if (last.contains({row, row + 1})) continue;
    last = partition.rows_of({*found.insert(partition.owner_of(row).index).first});
  }
  std::vector<DeviceId> owners;
  owners.reserve(found.size());
  for (const int device : found) owners.push_back({device});
  return owners;
}

Region pack_rows(const std::string& label, const LocalShards& from, std::span<const Index> rows) {
  Region packed =
      from.group->scratch().parcel(Scratch::Parcel::outgoing, std::ssize(rows) * from.row_bytes);
  copy_rows(label, from, rows, packed, nullptr);
  return packed;
}

void unpack_rows(const std::string& label, const LocalShards& to, std::span<const Index> rows,
                 const Region& packed, const PerDevice<StopFlag>& stop_flags) {
  copy_rows(label, to, rows, packed, &stop_flags);
}

Region pass_rows(GroupState& group, Index row_bytes, const Amounts& outgoing, const Region& packed,
                 const Amounts& incoming) {
  Region arrived =
      group.scratch().parcel(Scratch::Parcel::incoming, total_of(incoming) * row_bytes);
  group.executor().await(packed, Usage::read);
  group.executor().await(arrived, Usage::write);
  exchange_items(group.ranks(), row_bytes, outgoing, packed.data(), incoming, arrived.data());
  return arrived;
}

}  // namespace pk::detail
