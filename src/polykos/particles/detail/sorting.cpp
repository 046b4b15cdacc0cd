#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include <polykos/backend/detail/radix_sort.hpp>
#include <polykos/particles/detail/row_kernels.hpp>
#include <polykos/particles/detail/sort_kernels.hpp>
#include <polykos/particles/detail/sorting.hpp>
#include <polykos/particles/detail/splitters.hpp>

namespace pk::detail {
namespace {

constexpr Index list_bytes = sizeof(LocalRow);

Index longest_row(Arrays arrays) {
  Index bytes = 0;
  for (const ArrayState* array : arrays) bytes = std::max(bytes, array->row_bytes());
  return bytes;
}

/// Each device sorts its own keys, sends each other device a run, and merges the runs that it gets.
/// The keys take along a single array of 4-byte rows, or else their rows' numbers, by which the
/// other arrays then follow.
class Sorter {
 public:
  Sorter(Arrays arrays, KeyType type, PermutationState* kept)
      : keys_(*arrays.front()),
        carried_(arrays.subspan(1)),
        type_(type),
        kept_(kept),
        group_(keys_.group_state()),
        label_("sort " + keys_.name()),
        devices_(keys_.group().local_devices()),
        numbers_rows_(kept != nullptr || carried_.size() > 1 ||
                      (carried_.size() == 1 && (carried_[0]->row_bytes() != list_bytes ||
                                                carried_[0]->shape().planes() != 1))),
        on_(group_.local_devices()),
        migration_(group_) {}

  void allocate() {
    for (const DeviceId device : devices_) {
      lay_out(device, workspace_on(group_, device, lay_out(device, {})));
    }
  }

  void run() {
    keys_.mark_written();
    for (const DeviceId device : devices_) {
      const OnDevice& own = on_[device];
      emit_recoding(group_, label_, type_, own.pairs.keys, false);
      if (numbers_rows_) emit_count_up(group_, label_, own.pairs.values);
      emit_radix_sort(group_, label_, type_, own.pairs, own.spare, own.room);
    }
    if (group_.size() == 1) {
      migration_.shipments = shipments_in_order(group_, {0, keys_.rows()}, keys_.partition());
    } else {
      migration_.shipments = shipments_to_sort(label_, keys_, type_);
      send(&Pairs::keys, type_.bytes);
      if (!numbers_rows_ && !carried_.empty()) send(&Pairs::values, list_bytes);
      for (const DeviceId device : devices_) merge(device);
    }
    Regions rooms(group_);
    for (const DeviceId device : devices_) {
      emit_recoding(group_, label_, type_, on_[device].pairs.keys, true);
      rooms[device] = on_[device].row_room;
    }
    for (ArrayState* array : carried_) {
      array->mark_written();
      if (!numbers_rows_) break;
      migrate("sort " + array->name(), {*array, array->rows()}, *array, migration_, rooms);
    }
    if (kept_ == nullptr) return;
    kept_->migration = std::move(migration_);
    kept_->partition = keys_.partition();
  }

 private:
  struct OnDevice {
    Pairs pairs;
    Pairs spare;
    Region room;
    /// Overlaps those two, which the keys are done with by the time that rows move.
    Region row_room;
  };

  /// Returns the bytes of workspace that it takes.
  Index lay_out(DeviceId device, const Region& workspace) {
    const Index rows = keys_.partition().rows_of(device).size();
    OnDevice& own = on_[device];
    WorkspaceParts parts(workspace);
    own.pairs.keys = keys_.shards().own_region(device);
    if (numbers_rows_) {
      WorkspaceParts kept_parts;
      if (kept_ != nullptr) {
        BufferPtr& lists = kept_->lists[device];
        const Index each = steady_size(rows * list_bytes);
        group_.grow(lists, {device}, group_.size() > 1 ? 2 * each : each, "polykos permutation");
        kept_parts = WorkspaceParts(whole(lists));
      }
      WorkspaceParts& lists = kept_ != nullptr ? kept_parts : parts;
      own.pairs.values = migration_.picks[device] = lists.take(rows * list_bytes);
      if (group_.size() > 1) migration_.order[device] = lists.take(rows * list_bytes);
    } else if (!carried_.empty()) {
      own.pairs.values = carried_[0]->shards().own_region(device);
    }
    WorkspaceParts later = parts;
    own.row_room = later.take(numbers_rows_ ? rows * longest_row(carried_) : 0);
    own.spare.keys = parts.take(rows * type_.bytes);
    if (numbers_rows_ || !carried_.empty()) own.spare.values = parts.take(rows * list_bytes);
    own.room = parts.take(RadixSort::room_bytes(rows));
    return std::max(parts.used(), later.used());
  }

  void send(Region Pairs::*half, Index bytes) {
    Regions outboxes(group_);
    Regions inboxes(group_);
    for (const DeviceId device : devices_) {
      outboxes[device] = on_[device].pairs.*half;
      inboxes[device] = on_[device].spare.*half;
    }
    send_shipments(group_, label_ + " (send)", migration_.shipments, bytes, outboxes, inboxes);
  }

  void merge(DeviceId device) {
    const OnDevice& own = on_[device];
    std::vector<Index> bounds{0};
    for (const Shipment& shipment : migration_.shipments) {
      if (shipment.to == device) bounds.push_back(shipment.slot + shipment.sent.size());
    }
    if (bounds.size() == 1) return;
    Pairs from = own.spare;
    Pairs to{own.pairs.keys, numbers_rows_ ? migration_.order[device] : own.pairs.values};
    // Passes go back and forth, and the last must end in the array.
    for (int pass = 0; bounds.size() > 2 || pass % 2 == 0; ++pass) {
      std::vector<Index> merged{0};
      for (std::size_t first = 0; first + 1 < bounds.size(); first += most_merged_runs) {
        const auto some = std::span(bounds).subspan(
            first, std::min<std::size_t>(most_merged_runs + 1, bounds.size() - first));
        emit_run_merge(group_, label_ + " (merge)", type_, to, from, numbers_rows_ && pass == 0,
                       some, own.room);
        merged.push_back(some.back());
      }
      bounds = std::move(merged);
      std::swap(from, to);
    }
  }

  ArrayState& keys_;
  Arrays carried_;
  KeyType type_;
  PermutationState* kept_;
  GroupState& group_;
  std::string label_;
  std::vector<DeviceId> devices_;
  bool numbers_rows_;
  PerDevice<OnDevice> on_;
  Migration migration_;
};

}  // namespace

void sort_by_key(Arrays arrays, KeyType type, PermutationState* kept) {
  const ArrayState& keys = *arrays.front();
  require_alike(arrays, "sort_by_key");
  keys.group_state().require_outside_step("sorts", keys.name());
  if (kept != nullptr) {
    if (Internals::state(kept->group).get() != &keys.group_state())
      *kept = PermutationState(keys.group());
    kept->name = keys.name();
    kept->partition.reset();
    kept->migration = Migration(keys.group_state());
    keys.group_state().note_new_layout();
  }
  Sorter sorter(arrays, type, kept);
  secure(keys.group(), [&] { sorter.allocate(); });
  sorter.run();
}

void permute(const PermutationState* permutation, Arrays arrays) {
  require_alike(arrays, "permute");
  const ArrayState& first = *arrays.front();
  GroupState& group = first.group_state();
  if (permutation == nullptr || !permutation->partition) {
    throw UsageError("permute: the permutation is empty; give it to sort_by_key first");
  }
  if (Internals::state(permutation->group).get() != &group ||
      !permutation->partition->is_cut_like(first.partition())) {
    throw UsageError(fmt::format(
        "permute: '{}' needs the {} rows, the group and the split that '{}' had when it "
        "was sorted",
        first.name(), permutation->partition->rows(), permutation->name));
  }
  group.require_stoppable_step("permutes", first.name());
  Regions rooms(group);
  secure(first.group(), [&] {
    for (const DeviceId device : first.group().local_devices()) {
      rooms[device] = workspace_on(group, device,
                                   first.partition().rows_of(device).size() * longest_row(arrays));
    }
  });
  for (ArrayState* array : arrays) {
    group.note({"permute", {array->as_argument()}, {key_word(permutation)}});
    migrate("permute " + array->name(), {*array, array->rows()}, *array, permutation->migration,
            rooms);
  }
}

Index sort_room_a_row(Index row_bytes) {
  constexpr Index longest_key = 8;
  return 2 * list_bytes + std::max(row_bytes, longest_key + list_bytes + 1);
}

}  // namespace pk::detail
