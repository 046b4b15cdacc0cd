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

using pk::detail::ArrayState;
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

Index Snapshot::Piece::bytes_on_device() const {
  return packing ? packing->bytes() : device.size();
}

pk::detail::Operation Snapshot::Piece::copy(pk::detail::QueueId queue, const char* label,
                                            const Region& to, Index offset) const {
  return packing ? box_operation(queue, label, to, device, *packing)
                 : copy_operation(queue, label, to, device.part(offset, to.size()));
}

bool Snapshot::take(const Group* group, const std::vector<CheckpointItem>& items) {
  list_pieces(items);
  if (group == nullptr) return true;
  if (!downloader_) downloader_ = group->subgroup(group->local_devices());
  first_local_ = group->local_devices().front().index;
  Index slab = std::min(slab_bytes, own_bytes_);
  for (const Piece& piece : pieces_) {
    if (piece.packing) slab = std::max(slab, piece.bytes_on_device());
  }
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
  for (const Piece& piece : pieces_) own_bytes_ += piece.bytes_on_device();
}

// One process puts an array in order on its devices, which gives the longest runs. Between ranks,
// that would send it all over the network.
std::unique_ptr<ArrayState> Snapshot::ordered_copy(const ArrayState& array) const {
  const Group& group = array.group();
  const Index bytes = array.size() * array.element_bytes();
  if (ranks_.size() > 1 || total_bytes_ + bytes > most_device_bytes_) return nullptr;
  for (const DeviceId device : group.local_devices()) {
    if (bytes / group.size() + spare_bytes > group.free_memory(device)) return nullptr;
  }
  try {
    return pk::detail::copy_in_file_order(array);
  } catch (const MemoryError&) {
    return nullptr;
  }
}

void Snapshot::add_array(std::size_t item, const ArrayState& array) {
  const bool is_in_order = array.shape().is_in_file_order();
  // The pieces keep its memory.
  const auto ordered = is_in_order ? nullptr : ordered_copy(array);
  if (is_in_order || ordered) {
    const ArrayState& source = ordered ? *ordered : array;
    for (const DeviceId device : array.group().local_devices()) {
      const pk::detail::Box box = source.box_on(device);
      if (box.size() == 0) continue;
      pieces_.push_back(
          {item, runs_of(source, box), source.shards().own_region(device), {}, !is_in_order});
    }
    return;
  }
  for (const auto& [device, box] : own_slabs(array)) {
    const auto [region, strides] = array.shards().place(device, box);
    pieces_.push_back(
        {.item = item,
         .runs = runs_of(array, box),
         .device = region,
         .packing = box_copy(box, c_order_strides(box), strides, array.element_bytes())});
  }
}

bool Snapshot::find_room_on_devices(const Group& group) {
  if (total_bytes_ > most_device_bytes_) return false;
  std::map<int, Index> needed;
  for (const Piece& piece : pieces_) {
    if (!piece.device.buffer || piece.is_copy) continue;
    needed[piece.device.device().index] += piece.bytes_on_device();
  }
  GroupState& state = *Internals::state(group);
  for (const auto& [index, bytes] : needed) {
    const DeviceId device{index};
    pk::detail::BufferPtr& copy = device_copies_[index];
    if (bytes <= (copy ? copy->size() : 0)) continue;
    copy.reset();
    if (bytes + spare_bytes > group.free_memory(device)) return false;
    try {
      copy = state.allocate({device}, bytes, "checkpoint snapshot");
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
  std::map<int, Index> used;
  for (Piece& piece : pieces_) {
    if (!piece.device.buffer || piece.is_copy) continue;
    const DeviceId device = piece.device.device();
    const Region copy =
        whole(device_copies_[device.index]).part(used[device.index], piece.bytes_on_device());
    used[device.index] += copy.size();
    state.emit(piece.copy({device}, "checkpoint snapshot", copy, 0));
    piece.device = copy;
    piece.packing.reset();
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
    download(piece, [&](std::span<const std::byte> slab) {
      host_copy_.insert(host_copy_.end(), slab.begin(), slab.end());
    });
    piece.host = std::span(host_copy_).last(piece.bytes_on_device());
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
    if (piece.device.buffer) download(piece, take);
    for (Index offset = 0; offset < std::ssize(piece.host); offset += slab_bytes) {
      take(piece.host.subspan(offset, std::min(slab_bytes, std::ssize(piece.host) - offset)));
    }
  }
}

void Snapshot::download(const Piece& piece, const TakeSlab& take) {
  GroupState& state = *Internals::state(*downloader_);
  const pk::detail::QueueId queue{{piece.device.device().index - first_local_},
                                  pk::detail::Lane::download};
  const Index bytes = piece.bytes_on_device();
  for (Index offset = 0; offset < bytes; offset += pinned_slab_->size()) {
    const Region to = whole(pinned_slab_).part(0, std::min(pinned_slab_->size(), bytes - offset));
    pk::detail::Operation copy = piece.copy(queue, "checkpoint download", to, offset);
    // The source is at rest, and its log belongs to the other group's thread.
    copy.accesses = {{to, pk::detail::Usage::write}};
    std::get<pk::detail::Copy>(copy.action).from_place.device = queue.device;
    state.emit(std::move(copy));
    state.await(to, pk::detail::Usage::read);
    take({to.data(), static_cast<std::size_t>(to.size())});
  }
}

}  // namespace pk::io::detail
