#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

#include <polykos/backend/detail/radix_sort.hpp>
#include <polykos/particles/detail/resizing.hpp>
#include <polykos/particles/detail/row_kernels.hpp>
#include <polykos/particles/detail/sorting.hpp>

namespace pk::detail {
namespace {

constexpr Index offset_bytes = sizeof(Index);

void reshape_keeping_rows(const std::string& label, ArrayState& array, const Partition& partition,
                          Halo halo) {
  std::optional<Reshaping> next;
  Regions rooms(array.group_state());
  secure(array.group(), [&] {
    next.emplace(array, partition, halo);
    for (const DeviceId device : array.group().local_devices()) {
      rooms[device] = workspace_on(array.group_state(), device, room_to_keep_rows(*next, device));
    }
  });
  keep_rows(label, *next, rooms);
}

/// A device's part of the rows from `first` on.
Interval rows_from_on(const Partition& partition, DeviceId device, Index first) {
  return partition.rows_of(device).intersection({first, partition.rows()});
}

Region offsets_room(GroupState& group, DeviceId device, Index items) {
  const Index bytes = (items + 1) * offset_bytes;
  // The workspace may still grow while these are in use.
  return group.scratch().sums(device, steady_size(bytes)).part(0, bytes);
}

}  // namespace

void resize(ArrayState& array, Index rows) {
  require_resizable(array, "resize");
  const Index before = array.rows();
  if (rows == before) return;
  reshape_keeping_rows("resize " + array.name(), array, partition_for(array, rows), array.halo());
  for (const DeviceId device : array.group().local_devices()) {
    const Region added =
        array.shards().region(device, rows_from_on(array.partition(), device, before));
    for (Index plane = 0; plane < added.planes && added.size() > 0; ++plane) {
      array.group_state().emit(zero_operation({device}, added.plane(plane)));
    }
  }
}

void reserve(ArrayState& array, Index rows) {
  require_resizable(array, "reserve");
  GroupState& group = array.group_state();
  const Partition most = partition_for(array, std::max(rows, array.rows()));
  const Index granule = group.size() > 1 ? most.rule().granule() : 0;
  std::optional<Shards> roomy;
  secure(array.group(), [&] {
    roomy.emplace(shards_with_room(array, most, 2 * granule));
    for (const DeviceId device : array.group().local_devices()) {
      const Index own = most.rows_of(device).size() + 2 * granule;
      workspace_on(group, device,
                   own * sort_room_a_row(array.row_bytes()) + RadixSort::room_bytes(0) + 2048);
      offsets_room(group, device, own);
    }
  });
  for (const DeviceId device : array.group().local_devices()) {
    if (roomy->buffer(device) == array.shards().buffer(device)) continue;
    emit_row_copy("reserve " + array.name(), array, roomy->own_region(device),
                  array.shards().own_region(device));
  }
  array.replace_shards(std::move(*roomy));
}

void change_halo(ArrayState& array, Halo halo) {
  reshape_keeping_rows("widen the halo of " + array.name(), array, array.partition(), halo);
}

void require_selectable(Arrays to, Arrays from, std::string_view call) {
  require_alike(from, call);
  for (std::size_t k = 0; k < to.size(); ++k) {
    require_resizable(*to[k], call);
    to[k]->require_same_group(*from[k], call);
    if (std::ranges::count(to, to[k]) > 1 ||
        (to[k] != from[k] && std::ranges::count(from, to[k]) > 0)) {
      throw UsageError(fmt::format("{}: '{}' is given twice", call, to[k]->name()));
    }
    ArrayShape wanted = from[k]->shape();
    wanted.extents[wanted.split] = to[k]->rows();
    if (wanted != to[k]->shape()) {
      throw UsageError(fmt::format(
          "{}: the rows of '{}', which is {}, do not fit '{}', which is {}", call, from[k]->name(),
          from[k]->shape().text(), to[k]->name(), to[k]->shape().text()));
    }
  }
}

void require_appendable(const Group& group, Arrays to) {
  require_alike(to, "emit");
  for (const ArrayState* array : to) require_resizable(*array, "emit");
  if (Internals::state(group).get() == &to.front()->group_state()) return;
  throw UsageError(
      fmt::format("emit: the range and '{}' are on different groups", to.front()->name()));
}

RowCounts::RowCounts(const Group& group, std::string label, const Partition& partition,
                     Interval items)
    : group_(group),
      state_(*Internals::state(group)),
      label_(std::move(label)),
      partition_(partition),
      items_(items),
      offsets_(state_),
      rooms_(state_) {
  secure(group_, [&] {
    for (const DeviceId device : group_.local_devices()) {
      offsets_[device] = offsets_room(state_, device, items_on(device).size());
    }
  });
}

void RowCounts::add_up() {
  starts_ = ask_devices(group_, 1, [&](DeviceId device, const Region& total) {
    emit_offsets(state_, label_ + " (offsets)", offsets_on(device), total);
  });
  starts_.insert(starts_.begin(), 0);
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
}

void RowCounts::select(Arrays to, Arrays from) const {
  if (!partition_.is_cut_like(from.front()->partition())) {
    throw UsageError(fmt::format("kernel '{}' does not run over the rows of '{}'", label_,
                                 from.front()->name()));
  }
  std::vector<Reshaping> next;
  Migration migration(state_);
  Regions rooms(state_);
  secure(group_, [&] {
    for (ArrayState* array : to) next.emplace_back(*array, total());
    for (const DeviceId device : group_.local_devices()) {
      Index bytes = 0;
      for (const Reshaping& each : next) {
        const Index rows = std::max(rows_from(device), each.partition().rows_of(device).size());
        bytes = std::max(bytes, rows * each.array().row_bytes());
      }
      const Index pick_bytes = rows_from(device) * Index{sizeof(LocalRow)};
      WorkspaceParts parts(workspace_on(state_, device, pick_bytes + bytes + 256));
      migration.picks[device] = parts.take(pick_bytes);
      rooms[device] = parts.take(bytes);
    }
  });
  for (const DeviceId device : group_.local_devices()) {
    emit_picks(state_, label_ + " (picks)", migration.picks[device], offsets_on(device));
  }
  for (std::size_t k = 0; k < to.size(); ++k) {
    if (to[k] == from[k] && total() == from[k]->rows()) continue;
    migration.shipments = shipments_in_order(state_, starts_, next[k].partition());
    migrate(label_ + " " + to[k]->name(), next[k], *from[k], migration, rooms);
  }
}

void RowCounts::prepare_append(Arrays to) {
  outboxes_.assign(to.size(), Regions(state_));
  const auto lay_out = [&](DeviceId device, const Region& workspace) {
    WorkspaceParts parts(workspace);
    Index bytes = 0;
    for (std::size_t k = 0; k < to.size(); ++k) {
      const Index row_bytes = to[k]->row_bytes();
      outboxes_[k][device] = parts.take(rows_from(device) * row_bytes);
      const Interval added = rows_from_on(grown_[k].partition(), device, to[k]->rows());
      bytes = std::max({bytes, room_to_keep_rows(grown_[k], device), added.size() * row_bytes});
    }
    rooms_[device] = parts.take(bytes);
    return parts.used();
  };
  secure(group_, [&] {
    for (ArrayState* array : to) grown_.emplace_back(*array, array->rows() + total());
    for (const DeviceId device : group_.local_devices()) {
      lay_out(device, workspace_on(state_, device, lay_out(device, {})));
    }
  });
}

void RowCounts::append() const {
  for (std::size_t k = 0; k < grown_.size() && total() > 0; ++k) {
    const ArrayState& array = grown_[k].array();
    const std::string label = label_ + " " + array.name();
    std::vector<Index> starts = starts_;
    for (Index& start : starts) start += array.rows();
    keep_rows(label, grown_[k], rooms_);
    send_shipments(state_, label, shipments_in_order(state_, starts, array.partition()),
                   array.row_bytes(), outboxes_[k], rooms_);
    for (const DeviceId device : group_.local_devices()) {
      const Region added =
          array.shards().region(device, rows_from_on(array.partition(), device, starts.front()));
      emit_row_copy(label, array, added, rooms_[device].part(0, added.total_size()));
    }
  }
}

}  // namespace pk::detail
