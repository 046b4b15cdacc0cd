#include <polykos/io/checkpoint/snapshot.hpp>

#include <algorithm>
#include <new>

#include <polykos/array/detail/array_state.hpp>
#include <polykos/array/detail/replicated_state.hpp>
#include <polykos/backend/host/host_memory.hpp>
#include <polykos/exchange/detail/box_moves.hpp>
#include <polykos/io/detail/agreement.hpp>
#include <polykos/io/detail/slabs.hpp>
#include <polykos/trace/detail/trace_writer.hpp>

namespace pk::io::detail {
namespace {

using pk::detail::GroupState;
using pk::detail::Internals;
using pk::detail::Region;

constexpr Index slab_bytes = Index{4} << 20;
/// Left free for the run's graphs and scratch space.
constexpr Index spare_bytes = Index{256} << 20;

/// What a rank asks of its machine's memory, which other ranks may share.
struct HostNeed {
  std::size_t machine = 0;
  Index bytes = 0;
  Index new_bytes = 0;
};

std::size_t this_machine() { return std::hash<std::string>{}(pk::detail::host_name()); }

}  // namespace

bool Snapshot::take(const Group* group, const std::vector<CheckpointItem>& items) {
  list_pieces(items);
  if (group == nullptr) return true;
  if (!downloader_) downloader_ = group->subgroup(group->local_devices());
  first_local_ = group->local_devices().front().index;
  const Index slab = std::min(slab_bytes, own_bytes_);
  if (!pinned_slab_ || pinned_slab_->size() < slab) {
    pinned_slab_ = Internals::state(*downloader_)->allocate({{}, true}, slab, "checkpoint slab");
  }
  const bool is_on_devices = copy_on_devices(*group);
  group->fence();
  return is_on_devices || copy_to_host();
}

void Snapshot::list_pieces(const std::vector<CheckpointItem>& items) {
  pieces_.clear();
  numbers_.clear();
  own_bytes_ = total_bytes_ = 0;
  const bool is_first = ranks_.rank() == 0;
  for (std::size_t item = 0; item < items.size(); ++item) {
    const Index bytes = items[item].layout.bytes();
    const auto& values = items[item].values;
    if (const auto* array = std::get_if<CheckpointItem::ArrayPtr>(&values)) {
      add_array(item, **array);
      total_bytes_ += bytes;
    } else if (const auto* table = std::get_if<CheckpointItem::TablePtr>(&values)) {
      if (is_first && bytes > 0) pieces_.push_back({item, Runs(bytes), (*table)->region({})});
      total_bytes_ += bytes;
    } else if (is_first) {
      const std::byte* number = std::get<std::byte*>(values);
      pieces_.push_back({item, Runs(bytes), {}, numbers_.emplace_back(number, number + bytes)});
    }
  }
  for (const Piece& piece : pieces_) own_bytes_ += piece.device.buffer ? piece.device.size() : 0;
}

// One process puts an array in order on its devices, which gives the longest runs. Between ranks,
// that would send it all over the network. The pieces keep the memory of any copy.
void Snapshot::add_array(std::size_t item, const pk::detail::ArrayState& array) {
  const bool is_in_order = array.shape().is_in_file_order();
  const auto ordered =
      is_in_order || ranks_.size() > 1 ? nullptr : pk::detail::copy_in_file_order(array);
  const pk::detail::ArrayState& source = ordered ? *ordered : array;
  for (const DeviceId device : array.group().local_devices()) {
    const pk::detail::Box box = source.box_on(device);
    if (box.size() == 0) continue;
    Piece piece{.item = item, .runs = runs_of(source, box), .is_copy = !is_in_order};
    if (is_in_order || ordered) {
      piece.device = source.shards().own_region(device);
    } else {
      const std::string label = "checkpoint snapshot";
      const Index bytes = box.size() * array.element_bytes();
      piece.device = pack_box(label, array, device, box,
                              whole(array.group_state().allocate({device}, bytes, label)));
    }
    pieces_.push_back(std::move(piece));
  }
}

bool Snapshot::find_room_on_devices(const Group& group) {
  if (total_bytes_ > most_device_bytes_) return false;
  std::vector<Index> needed(group.size());
  for (const Piece& piece : pieces_) {
    if (!piece.device.buffer || piece.is_copy) continue;
    needed[piece.device.buffer->place().device.index] += piece.device.size();
  }
  GroupState& state = *Internals::state(group);
  device_copies_.resize(group.size());
  for (const DeviceId device : group.local_devices()) {
    pk::detail::BufferPtr& copy = device_copies_[device.index];
    if (needed[device.index] <= (copy ? copy->size() : 0)) continue;
    copy.reset();
    if (needed[device.index] + spare_bytes > group.free_memory(device)) return false;
    try {
      copy = state.allocate({device}, needed[device.index], "checkpoint snapshot");
    } catch (const MemoryError&) {
      return false;
    }
  }
  return true;
}

bool Snapshot::copy_on_devices(const Group& group) {
  if (!on_every_rank(ranks_, find_room_on_devices(group))) {
    device_copies_.clear();
    return false;
  }
  host_copy_ = std::vector<std::byte>();
  GroupState& state = *Internals::state(group);
  std::vector<Index> used(group.size());
  for (Piece& piece : pieces_) {
    if (!piece.device.buffer || piece.is_copy) continue;
    const DeviceId device = piece.device.buffer->place().device;
    const Region copy =
        whole(device_copies_[device.index]).part(used[device.index], piece.device.size());
    used[device.index] += copy.size();
    state.emit(copy_operation({device}, "checkpoint snapshot", copy, piece.device));
    piece.device = copy;
  }
  return true;
}

bool Snapshot::find_room_on_host() {
  const bool must_grow = static_cast<std::size_t>(own_bytes_) > host_copy_.capacity();
  HostNeed need{this_machine()};
  for (const HostNeed& one :
       ranks_.each(HostNeed{need.machine, own_bytes_, must_grow ? own_bytes_ : 0})) {
    if (one.machine != need.machine) continue;
    need.bytes += one.bytes;
    need.new_bytes += one.new_bytes;
  }
  if (need.bytes > most_host_bytes_) return false;
  if (!must_grow) return true;
  // Linux grants more than it has, and kills the process when the pages are touched.
  if (static_cast<std::size_t>(need.new_bytes + spare_bytes) >
      pk::detail::available_host_memory()) {
    return false;
  }
  try {
    host_copy_.reserve(own_bytes_);
  } catch (const std::bad_alloc&) {
    return false;
  }
  return true;
}

bool Snapshot::copy_to_host() {
  host_copy_.clear();
  if (!on_every_rank(ranks_, find_room_on_host())) {
    // Room that was reserved but never touched would pass for granted next time.
    host_copy_ = std::vector<std::byte>();
    return false;
  }
  for (Piece& piece : pieces_) {
    if (!piece.device.buffer) continue;
    download(piece.device, [&](std::span<const std::byte> slab) {
      host_copy_.insert(host_copy_.end(), slab.begin(), slab.end());
    });
    piece.host = std::span(host_copy_).last(piece.device.size());
    piece.device = {};
  }
  return true;
}

void Snapshot::stream(std::size_t item, const PutBytes& put) {
  for (const Piece& piece : pieces_) {
    if (piece.item != item) continue;
    Index position = 0;
    const auto take = [&](std::span<const std::byte> slab) {
      piece.runs.for_each(std::exchange(position, position + std::ssize(slab)), slab, put);
    };
    if (piece.device.buffer) download(piece.device, take);
    for (Index offset = 0; offset < std::ssize(piece.host); offset += slab_bytes) {
      take(piece.host.subspan(offset, std::min(slab_bytes, std::ssize(piece.host) - offset)));
    }
  }
}

void Snapshot::download(const Region& region, const TakeSlab& take) {
  GroupState& state = *Internals::state(*downloader_);
  const pk::detail::QueueId queue{{region.buffer->place().device.index - first_local_},
                                  pk::detail::Lane::download};
  for (Index offset = 0; offset < region.size(); offset += slab_bytes) {
    const Region from = region.part(offset, std::min(slab_bytes, region.size() - offset));
    const Region to = whole(pinned_slab_).part(0, from.size());
    pk::detail::Operation copy = copy_operation(queue, "checkpoint download", to, from);
    // The source is at rest, and its log belongs to the other group's thread.
    copy.accesses = {{to, pk::detail::Usage::write}};
    std::get<pk::detail::Copy>(copy.action).from_place.device = queue.device;
    state.emit(std::move(copy));
    state.await(to, pk::detail::Usage::read);
    take({to.data(), static_cast<std::size_t>(to.size())});
  }
}

}  // namespace pk::io::detail
