#include <algorithm>
#include <vector>

#include <polykos/exchange/detail/far_rows.hpp>
#include <polykos/exchange/detail/far_sums.hpp>

namespace pk::detail {
namespace {

struct FarSums {
  GroupState* group;
  std::string label;
  Partition owners;
  PerDevice<RowSums> sums;
  Index row_words;

  Index row_bytes() const { return row_words * Index{sizeof(AtomicWord)}; }

  void collect(DeviceId device, Interval rows, RowRequests& requests,
               std::vector<AtomicWord>& kept) const {
    constexpr Index slab_bytes = Index{16} << 20;
    const Index slab_rows = divide_up(slab_bytes, row_bytes());
    for (Index first = rows.begin; first < rows.end; first += slab_rows) {
      const Interval some{first, std::min(first + slab_rows, rows.end)};
      const Region slab =
          group->scratch().parcel(Scratch::Parcel::outgoing, some.size() * row_bytes());
      group->emit(copy_operation({device, Lane::download}, label, slab, sums[device].rows(some)));
      group->executor().await(slab, Usage::read);
      const AtomicWord* words = slab.buffer->data<AtomicWord>();
      for (Index row = some.begin; row < some.end; ++row, words += row_words) {
        if (std::all_of(words, words + row_words, [](AtomicWord word) { return word == 0; }))
          continue;
        requests[group->rank_of(owners.owner_of(row))].push_back({row, std::ssize(kept)});
        kept.insert(kept.end(), words, words + row_words);
      }
    }
  }

  void operator()() const {
    RowRequests requests;
    std::vector<AtomicWord> kept;
    for (const DeviceId device : group->local_ids()) {
      const std::span<const DeviceId> near = group->near_ids(device);
      collect(device, {0, owners.rows_of(near.front()).begin}, requests, kept);
      collect(device, {owners.rows_of(near.back()).end, owners.rows()}, requests, kept);
    }
    const auto deliver = [&](const RowBatch& batch) {
      const Region packed = group->scratch().parcel(Scratch::Parcel::outgoing,
                                                    std::ssize(batch.origins) * row_bytes());
      group->executor().await(packed, Usage::write);
      AtomicWord* next = packed.buffer->data<AtomicWord>();
      for (const Index origin : batch.origins) next = std::copy_n(&kept[origin], row_words, next);
      const Region arrived = pass_rows(*group, row_bytes(), batch.outgoing, packed, batch.incoming);
      const Region rows = pinned_list(*group, batch.rows);
      for (const DeviceId device : owners_of(owners, batch.rows)) {
        emit_merge(*group, label, sums[device], arrived, {}, rows);
      }
    };
    for_each_batch(group->ranks(), requests, rows_at_once(*group, row_bytes()), false, deliver);
  }
};

}  // namespace

void emit_far_sums(GroupState& group, const std::string& label, const Partition& owners,
                   const PerDevice<RowSums>& sums) {
  const Index row_words = sums[group.first_local()].row_words();
  if (row_words == 0) return;
  group.emit({{group.first_local()},
              label,
              {},
              HostWork{FarSums{&group, label, owners, sums, row_words}}});
}

void emit_table_sums(GroupState& group, const std::string& label, const PerDevice<RowSums>& sums,
                     const Region& inbox) {
  const RowSums& total = sums[group.first_local()];
  const auto add = [&](std::span<const Transfer> transfers) {
    group.transfer(label, transfers);
    emit_merge(group, label, total, inbox, {0, inbox.size() / total.row_bytes()}, {});
  };
  const auto on_rank = [&](int rank) {
    return group.elsewhere({static_cast<int>(group.devices_of({rank, rank + 1}).begin)},
                           inbox.size());
  };
  Transfer back{total.words, {}};
  for (const DeviceId device : std::span(group.local_ids()).subspan(1)) {
    const Transfer in{sums[device].words, {inbox}};
    add({&in, 1});
    back.to.push_back(in.from);
  }
  for (const Halving& round : halvings(group.ranks())) {
    Transfer both[] = {{total.words, {}}, {on_rank(round.from), {inbox}}};
    for (const int rank : round.to) both[0].to.push_back(on_rank(rank));
    add(both);
  }
  group.transfer(label, {&back, 1});
}

}  // namespace pk::detail
