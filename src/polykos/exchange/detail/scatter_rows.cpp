// scatter_add from a list of rows: each device shows its terms to all, a chunk at a time.
#include <algorithm>

#include <polykos/exchange/detail/scatter_plan.hpp>
#include <polykos/exchange/gather.hpp>

namespace pk::detail {

void scatter_rows(ArrayState& to, const ArrayState& values, const ArrayState& indices,
                  bool is_real) {
  require_indexed_copy("scatter_add", to, values, indices, values);
  GroupState& group = to.group_state();
  group.note({"scatter_add", {to.as_argument(), values.as_argument(), indices.as_argument()}});
  const std::string label = "scatter_add " + to.name();
  const Index index_bytes = sizeof(Index);
  const Index chunk_bytes = group.is_simulated() ? 4096 : Index{16} << 20;
  const Index chunk =
      std::min(values.rows(), divide_up(chunk_bytes, index_bytes + values.row_bytes()));

  std::vector<RowSums> sums;
  std::vector<Region> inboxes;
  for (const DeviceId device : group.ids()) {
    const Interval own = to.partition().rows_of(device);
    RowSums mine{{}, own.begin, to.row_size(), to.element_bytes(), is_real};
    const Index sum_bytes = own.size() * mine.row_bytes();
    const Index inbox_bytes = group.size() > 1 ? chunk * (index_bytes + values.row_bytes()) : 0;
    const Region room = group.scratch().sums(device, sum_bytes + inbox_bytes);
    mine.words = room.part(0, sum_bytes);
    // A copy into several planes waits only for the first one's users, so this stands for the rest.
    const Region cleared = values.shape().planes() > 1 ? room : mine.words;
    if (cleared.size() > 0) group.emit(zero_operation({device}, cleared));
    sums.push_back(mine);
    inboxes.push_back(room.part(sum_bytes, inbox_bytes));
  }

  const int site = group.checker().site(indices.name(), to.name(), Fault::listed);
  for (const DeviceId source : group.ids()) {
    const Interval all = values.partition().rows_of(source);
    for (Index first = all.begin; first < all.end; first += chunk) {
      const Interval rows{first, std::min(first + chunk, all.end)};
      const Terms here{values.shards().region(source, rows), indices.shards().region(source, rows),
                       first, to.rows(), site};
      Transfer transfers[] = {{here.values, {}}, {here.indices, {}}};
      std::vector<Terms> terms(group.size(), here);
      for (const DeviceId device : group.ids()) {
        if (device == source) continue;
        Terms& there = terms[device.index];
        there.indices = inboxes[device.index].part(0, here.indices.size());
        there.values = inboxes[device.index].part(here.indices.size(), here.values.size());
        there.values.planes = here.values.planes;
        there.values.pitch = here.values.size();
        transfers[0].to.push_back(there.values);
        transfers[1].to.push_back(there.indices);
      }
      group.transfer(label, transfers);
      for (const DeviceId device : group.ids()) {
        emit_terms(group, label, sums[device.index], to.partition().rows_of(device),
                   terms[device.index]);
      }
    }
  }
  for (const DeviceId device : group.ids()) {
    emit_totals(group, label, sums[device.index], to.partition().rows_of(device),
                to.shards().own_region(device));
  }
  to.mark_written();
}

}  // namespace pk::detail
