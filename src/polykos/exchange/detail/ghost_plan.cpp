#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>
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
  GroupState& group = group_state();
  PerDevice<std::vector<Index>> found(group.local_devices());
  together(group.ranks(), [&] {
    for (const DeviceId reader : group.local_ids()) found[reader] = ghosts_of(reader);
  });

  // A request is the reader, the owner, the count and the rows.
  std::map<int, std::vector<Index>> requests;
  std::map<std::pair<Index, Index>, Link> links;
  PerDevice<OnDevice> devices(group.local_devices());
  std::vector<Index> counts;
  for (const DeviceId reader : group.local_ids()) {
    const std::vector<Index> ghosts = std::move(found[reader]);
    counts.push_back(std::ssize(ghosts));
    devices[reader].table = uploaded(*this, reader, table_of(ghosts));
    for (auto first = ghosts.begin(); first != ghosts.end();) {
      const DeviceId owner = rows_.owner_of(*first);
      const auto last = std::lower_bound(first, ghosts.end(), rows_.rows_of(owner).end);
      links[{reader.index, owner.index}] = {
          owner, {0, last - first}, reader, {first - ghosts.begin(), last - ghosts.begin()}};
      std::vector<Index>& request = requests[group.rank_of(owner)];
      request.insert(request.end(), {reader.index, owner.index, last - first});
      request.insert(request.end(), first, last);
      first = last;
    }
  }

  std::map<int, std::span<const std::byte>> parts;
  for (const auto& [rank, request] : requests) parts[rank] = std::as_bytes(std::span(request));
  PerDevice<std::vector<Index>> sent(group.local_devices());
  for (const auto& [rank, bytes] : group.ranks().exchange(parts)) {
    std::vector<Index> words(bytes.size() / sizeof(Index));
    std::memcpy(words.data(), bytes.data(), bytes.size());
    for (auto request = words.begin(); request != words.end(); request += 3 + request[2]) {
      const DeviceId reader{static_cast<int>(request[0])};
      const DeviceId owner{static_cast<int>(request[1])};
      const Index count = request[2];
      std::vector<Index>& list = sent[owner];
      Link& link =
          links.try_emplace({reader.index, owner.index}, Link{owner, {}, reader, {0, count}})
              .first->second;
      link.sent = {std::ssize(list), std::ssize(list) + count};
      list.insert(list.end(), request + 3, request + 3 + count);
    }
  }
  for (const DeviceId owner : group.local_ids()) {
    devices[owner].sent_rows = uploaded(*this, owner, sent[owner]);
    devices[owner].sent_count = std::ssize(sent[owner]);
  }
  ghost_counts_ = group.ranks().all_gather<Index>(counts);
  devices_ = std::move(devices);
  links_.clear();
  for (const auto& [ends, link] : links) links_.push_back(link);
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
    const std::string label = array.name() + " ghosts";
    // Other ranks' devices share one buffer, which has no memory.
    const DeviceId far{group.first_local().index > 0 ? 0 : group.size() - 1};
    const std::vector<BufferPtr> none(
        group.size(), group.spans_ranks() ? group.elsewhere(far, 0).buffer : nullptr);
    GhostCopies made{none, none};
    for (const DeviceId device : group.local_ids()) {
      made.outboxes[device.index] =
          group.allocate({device}, on(device).sent_count * row_bytes, label);
      made.ghosts[device.index] = group.allocate({device}, ghost_count(device) * row_bytes, label);
    }
    array.ghost_copies().emplace(id(), std::move(made));
  }
  GhostCopies& copies = array.ghost_copies().at(id());
  const std::string label = "exchange_ghosts " + array.name();
  for (const DeviceId owner : group.local_ids()) {
    emit_pack(label, whole(copies.outboxes[owner.index]), array, whole(on(owner).sent_rows));
  }
  const auto rows_in = [&](const std::vector<BufferPtr>& buffers, DeviceId device, Interval rows) {
    if (!group.is_local(device)) return group.elsewhere(device, rows.size() * row_bytes);
    return Region{buffers[device.index], {rows.begin * row_bytes, rows.end * row_bytes}};
  };
  std::vector<Transfer> transfers;
  transfers.reserve(links_.size());
  for (const Link& link : links_) {
    transfers.push_back({.from = rows_in(copies.outboxes, link.owner, link.sent),
                         .to = {rows_in(copies.ghosts, link.reader, link.slots)},
                         .prefers_kernel = true});
  }
  group.transfer(label, transfers);
  copies.is_fresh = true;
}

Window GhostPlan::window(const ViewSpec& /*spec*/, DeviceId device, Interval /*rows*/) const {
  if (!group_state().is_local(device)) return {};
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
