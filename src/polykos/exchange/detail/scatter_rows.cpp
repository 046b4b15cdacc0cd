// scatter_add from a list of rows. Each device shows its terms to those near it, a chunk at a time,
// and the host takes the terms for far rows to their owners.
#include <algorithm>

#include <polykos/exchange/detail/far_rows.hpp>
#include <polykos/exchange/detail/scatter_plan.hpp>
#include <polykos/exchange/gather.hpp>

namespace pk::detail {
namespace {

struct FarTerms {
  std::string label;
  LocalShards to;
  LocalShards values;
  LocalShards indices;
  PerDevice<RowSums> sums;
  int site;

  void operator()() const {
    GroupState& group = *to.group;
    for_each_batch(label, indices, to, [&](const RowBatch& batch) {
      const Region arrived = pass_rows(group, to.row_bytes, batch.outgoing,
                                       pack_rows(label, values, batch.origins), batch.incoming);
      const Terms terms{arrived, pinned_list(group, batch.rows), 0, to.partition.rows(), site};
      for (const DeviceId device : owners_of(to.partition, batch.rows)) {
        emit_terms(group, label, sums[device], to.partition.rows_of(device), terms);
      }
    });
  }
};

}  // namespace

void scatter_rows(ArrayState& to, const ArrayState& values, const ArrayState& indices,
                  bool is_real) {
  require_indexed_copy("scatter_add", to, values, indices, values);
  GroupState& group = to.group_state();
  group.note({"scatter_add", {to.as_argument(), values.as_argument(), indices.as_argument()}});
  const std::string label = "scatter_add " + to.name();
  const Index index_bytes = sizeof(Index);
  const Index chunk = std::min(values.rows(), rows_at_once(group, values.row_bytes()));

  PerDevice<RowSums> sums(group.local_devices());
  PerDevice<Region> inboxes(group.local_devices());
  for (const DeviceId device : group.local_ids()) {
    const Interval own = to.partition().rows_of(device);
    RowSums mine{{}, own.begin, to.row_size(), to.element_bytes(), is_real};
    const Index sum_bytes = own.size() * mine.row_bytes();
    const Index inbox_bytes =
        group.near(device).size() > 1 ? chunk * (index_bytes + values.row_bytes()) : 0;
    const Region room = group.scratch().sums(device, sum_bytes + inbox_bytes);
    mine.words = room.part(0, sum_bytes);
    // A copy into several planes waits only for the first one's users, so this stands for the rest.
    const Region cleared = values.shape().planes() > 1 ? room : mine.words;
    if (cleared.size() > 0) group.emit(zero_operation({device}, cleared));
    sums[device] = mine;
    inboxes[device] = room.part(sum_bytes, inbox_bytes);
  }

  const int site = group.checker().site(indices.name(), to.name(), Fault::listed);
  for (const DeviceId source : group.local_ids()) {
    const Interval all = values.partition().rows_of(source);
    const std::span<const DeviceId> near = group.near_ids(source);
    for (Index first = all.begin; first < all.end; first += chunk) {
      const Interval rows{first, std::min(first + chunk, all.end)};
      const Terms here{values.shards().region(source, rows), indices.shards().region(source, rows),
                       first, to.rows(), site};
      Transfer transfers[] = {{here.values, {}}, {here.indices, {}}};
      std::vector<Terms> terms;
      for (const DeviceId device : near) {
        Terms& there = terms.emplace_back(here);
        if (device == source) continue;
        there.indices = inboxes[device].part(0, here.indices.size());
        there.values = inboxes[device].part(here.indices.size(), here.values.size());
        there.values.planes = here.values.planes;
        there.values.pitch = here.values.size();
        transfers[0].to.push_back(there.values);
        transfers[1].to.push_back(there.indices);
      }
      group.transfer(label, transfers);
      for (std::size_t k = 0; k < near.size(); ++k) {
        emit_terms(group, label, sums[near[k]], to.partition().rows_of(near[k]), terms[k]);
      }
    }
  }
  if (!group.is_compact() && to.row_bytes() > 0) {
    const FarTerms far{label, LocalShards(to), LocalShards(values), LocalShards(indices), sums,
                       site};
    group.emit({{group.first_local()}, label, {}, HostWork{far}});
  }
  for (const DeviceId device : group.local_ids()) {
    emit_totals(group, label, sums[device], to.partition().rows_of(device),
                to.shards().own_region(device));
  }
  to.mark_written();
}

}  // namespace pk::detail
