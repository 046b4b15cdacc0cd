#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <utility>

#include <polykos/array/detail/ghost_table.hpp>
#include <polykos/comm/detail/failure.hpp>
#include <polykos/exchange/detail/ghost_plan.hpp>
#include <polykos/exchange/gather.hpp>
#include <polykos/runtime/detail/host_transfer.hpp>

namespace pk::detail {
namespace {

void sort_unique(std::vector<Index>& rows) {
  std::sort(rows.begin(), rows.end());
  rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
}

std::vector<GhostEntry> table_of(const std::vector<Index>& ghosts) {
  std::vector<GhostEntry> table(std::bit_ceil(2 * ghosts.size()));
  const Index mask = std::ssize(table) - 1;
  for (Index slot = 0; slot < std::ssize(ghosts); ++slot) {
    Index probe = GhostEntry::first_probe(ghosts[slot]);
    while (table[probe & mask].slot >= 0) ++probe;
    table[probe & mask] = {ghosts[slot], slot};
  }
  return table;
}

/// Where an item of a shard, counted in the order of its memory, is in the whole array.
Index position_in_c_order(const ArrayShape& shape, Box shard, Index item) {
  const Extents strides = ArrayShape{shape.extents, shape.rank}.strides(0);
  shard.is_left = shape.is_left;
  Index position = 0;
  for (int axis = 0; axis < shape.rank; ++axis) {
    const Interval indices = shard.along[shard.dimension_of(axis)];
    position += (indices.begin + item % indices.size()) * strides[shard.dimension_of(axis)];
    item /= indices.size();
  }
  return position;
}

template <class T>
BufferPtr uploaded(const Resource& plan, DeviceId device, const std::vector<T>& values) {
  const auto bytes = std::as_bytes(std::span(values));
  BufferPtr buffer = plan.group_state().allocate({device}, std::ssize(bytes), plan.name());
  const HostPiece<const std::byte> piece{bytes.data(), whole(buffer)};
  upload(plan.group_state(), plan.name(), {&piece, 1});
  return buffer;
}

}  // namespace

GhostPlan::GhostPlan(const Split& rows, std::shared_ptr<ArrayState> indices, IndexReader read_index)
    : Resource(rows.group(), "the ghosts of " + require_state(indices).name()),
      rows_(Internals::state(rows)),
      indices_(std::move(indices)),
      read_index_(read_index) {
  require_same_group(*indices_, "Ghosts");
  group_state().require_outside_step("plans", name());
  build();
}

std::vector<Index> GhostPlan::ghosts_of(DeviceId device) const {
  constexpr Index slab_bytes = Index{16} << 20;
  const Interval own = rows_.rows_of(device);
  const Index width = indices_->element_bytes();
  Region shard = indices_->shards().own_region(device);
  if (shard.planes > 1) {
    const Region packed = group_state().scratch().packing(device, shard.total_size());
    group_state().emit(planes_operation({device, Lane::download}, name(), packed, shard));
    shard = packed;
  }
  const Box box = indices_->box_on(device);
  Index item = 0;
  std::vector<std::byte> slab(std::min(slab_bytes, shard.size()));
  std::vector<Index> ghosts;
  std::size_t distinct = 0;
  for (Index done = 0; done < shard.size(); done += slab_bytes) {
    const HostPiece<std::byte> piece{slab.data(),
                                     shard.part(done, std::min(slab_bytes, shard.size() - done))};
    download(group_state(), indices_->name(), {&piece, 1});
    for (Index offset = 0; offset < piece.device.size(); offset += width, ++item) {
      const Index row = read_index_(slab.data() + offset);
      if (row >= own.begin && row < own.end) continue;
      if (row < 0 || row >= rows_.rows()) {
        throw UsageError(
            fmt::format("'{}' holds the index {} at position {}, outside [0, {})", indices_->name(),
                        row, position_in_c_order(indices_->shape(), box, item), rows_.rows()));
      }
      ghosts.push_back(row);
    }
    if (ghosts.size() > 2 * distinct) {
      sort_unique(ghosts);
      distinct = ghosts.size();
    }
  }
  sort_unique(ghosts);
  return ghosts;
}

void GhostPlan::build() {
  std::vector<std::vector<Index>> found(group().size());
  together(group().ranks(), [&] {
    for (const DeviceId reader : group().local_devices()) found[reader.index] = ghosts_of(reader);
  });

  std::vector<OnDevice> devices(group().size());
  std::vector<Link> links;
  std::vector<std::vector<Index>> sent(group().size());
  for (const DeviceId reader : group_state().ids()) {
    const std::vector<Index> own = std::move(found[reader.index]);
    const std::vector<Index> ghosts = group().ranks().all_gather<Index>(own);
    devices[reader.index] = {std::ssize(ghosts), uploaded(*this, reader, table_of(own)), {}};
    for (auto first = ghosts.begin(); first != ghosts.end();) {
      const DeviceId owner = rows_.owner_of(*first);
      const auto last = std::lower_bound(first, ghosts.end(), rows_.rows_of(owner).end);
      std::vector<Index>& list = sent[owner.index];
      links.push_back({owner,
                       {std::ssize(list), std::ssize(list) + (last - first)},
                       reader,
                       {first - ghosts.begin(), last - ghosts.begin()}});
      list.insert(list.end(), first, last);
      first = last;
    }
  }
  for (const DeviceId owner : group_state().ids()) {
    devices[owner.index].sent_rows = uploaded(*this, owner, sent[owner.index]);
    devices[owner.index].sent_count = std::ssize(sent[owner.index]);
  }
  devices_ = std::move(devices);
  links_ = std::move(links);
}

void GhostPlan::require_fits(const ArrayState& array, const std::string& call) const {
  require_same_group(array, call);
  if (array.partition() == rows_) return;
  throw UsageError(
      fmt::format("{}: {} were planned for another split than that of '{}'; make the "
                  "plan from its split()",
                  call, name(), array.name()));
}

void GhostPlan::exchange(ArrayState& array) const {
  require_fits(array, "exchange_ghosts");
  GroupState& group = group_state();
  group.note({"exchange_ghosts", {array.as_argument(), as_argument()}});
  std::erase_if(array.ghost_copies(),
                [&](const auto& entry) { return !group.resources().contains(entry.first); });
  const Index row_bytes = array.row_bytes();
  if (!array.ghost_copies().contains(id())) {
    GhostCopies made;
    for (const DeviceId device : group.ids()) {
      const std::string label = array.name() + " ghosts";
      made.outboxes.push_back(group.allocate({device}, on(device).sent_count * row_bytes, label));
      made.ghosts.push_back(group.allocate({device}, on(device).ghost_count * row_bytes, label));
    }
    array.ghost_copies().emplace(id(), std::move(made));
  }
  GhostCopies& copies = array.ghost_copies().at(id());
  const std::string label = "exchange_ghosts " + array.name();
  for (const DeviceId owner : group.ids()) {
    emit_pack(label, whole(copies.outboxes[owner.index]), array, whole(on(owner).sent_rows));
  }
  const auto rows_in = [&](const BufferPtr& buffer, Interval rows) {
    return Region{buffer, {rows.begin * row_bytes, rows.end * row_bytes}};
  };
  std::vector<Transfer> transfers;
  transfers.reserve(links_.size());
  for (const Link& link : links_) {
    transfers.push_back({.from = rows_in(copies.outboxes[link.owner.index], link.sent),
                         .to = {rows_in(copies.ghosts[link.reader.index], link.slots)},
                         .prefers_kernel = true});
  }
  group.transfer(label, transfers);
  copies.is_fresh = true;
}

Window GhostPlan::window(const ViewSpec& /*spec*/, DeviceId device, Interval /*rows*/) const {
  const BufferPtr& table = on(device).table;
  return {table->data(), {0, table->size() / Index{sizeof(GhostEntry)}}, whole(table)};
}

void GhostPlan::follow_rebalance() {
  group_state().calls().forget();
  rows_ = rows_.resplit(group().balance());
  build();
  for (const auto& [number, resource] : group_state().resources()) {
    auto* array = dynamic_cast<ArrayState*>(resource);
    if (array == nullptr || !array->ghost_copies().contains(id())) continue;
    const bool was_fresh = array->ghost_copies().at(id()).is_fresh;
    array->ghost_copies().erase(id());
    if (was_fresh) exchange(*array);
  }
}

}  // namespace pk::detail
