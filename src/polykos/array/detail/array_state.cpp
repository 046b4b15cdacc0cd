#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdint>
#include <utility>

#include <polykos/array/detail/array_state.hpp>
#include <polykos/array/range.hpp>

namespace pk::detail {
namespace {

constexpr Index shard_alignment = 256;

Extents checked(GroupState& group, const std::string& name, const Extents& extents, Halo halo,
                const std::optional<Partition>& partition) {
  group.require_outside_step("allocates the array", name);
  const std::string subject = fmt::format("array '{}'", name);
  if (halo.width < 0) {
    throw UsageError(fmt::format("{} cannot have a halo of width {}", subject, halo.width));
  }
  if (partition && partition->rows() != extents[0]) {
    throw UsageError(fmt::format("{} has {} rows, and its split has {}", subject, extents[0],
                                 partition->rows()));
  }
  box_of(extents, subject);
  box_of({halo.width, extents[1], extents[2]}, "the halo of " + subject);
  return extents;
}

}  // namespace

Shards::Shards(GroupState& group, const std::string& name, Partition partition, Index row_bytes,
               Index halo_width)
    : partition_(std::move(partition)),
      row_bytes_(row_bytes),
      front_bytes_(divide_up(halo_width * row_bytes, shard_alignment) * shard_alignment) {
  for (const DeviceId device : group.ids()) {
    const Index rows = partition_.rows_of(device).size();
    const Index bytes = rows == 0 ? 0 : front_bytes_ + (rows + halo_width) * row_bytes;
    buffers_.push_back(group.allocate({device}, bytes, name));
  }
}

Index Shards::offset_of(DeviceId device, Index row) const {
  return front_bytes_ + (row - partition_.rows_of(device).begin) * row_bytes_;
}

Region Shards::region(DeviceId device, Interval rows) const {
  if (rows.empty()) return {buffer(device), {}};
  return {buffer(device), {offset_of(device, rows.begin), offset_of(device, rows.end)}};
}

std::byte* Shards::origin(DeviceId device) const {
  const auto start = reinterpret_cast<std::uintptr_t>(buffer(device)->data());
  return reinterpret_cast<std::byte*>(start + offset_of(device, 0));
}

ArrayState::ArrayState(const Group& group, const std::string& name, const Extents& extents,
                       Index element_bytes, Halo halo, const std::optional<Partition>& partition)
    : Resource(group, name),
      extents_(checked(group_state(), name, extents, halo, partition)),
      element_bytes_(element_bytes),
      halo_(halo),
      shards_(group_state(), name, partition ? *partition : Partition(rows(), group.balance()),
              row_bytes(), halo.width),
      pinned_copies_(group.size()) {
  for (const DeviceId device : group_state().ids()) {
    const Region all = whole(shards_.buffer(device));
    if (all.size() > 0) group_state().emit(zero_operation({device}, all));
  }
}

void ArrayState::replace_shards(Shards shards) {
  shards_ = std::move(shards);
  pinned_copies_.assign(pinned_copies_.size(), nullptr);
  is_halo_fresh_ = false;
  group_state().note_new_layout();
}

Interval ArrayState::widened(Interval some) const {
  if (some.empty()) return some;
  const Interval wide{some.begin - halo_.width, some.end + halo_.width};
  return halo_.ends == Ends::periodic ? wide : wide.intersection({0, rows()});
}

const std::vector<BufferPtr>& ArrayState::replicas() {
  if (replicas_.empty() && group().size() > 1) {
    std::vector<BufferPtr> made;
    for (const DeviceId device : group_state().ids()) {
      made.push_back(group_state().allocate({device}, rows() * row_bytes(), name() + " replica"));
    }
    replicas_ = std::move(made);
  }
  return replicas_;
}

Region ArrayState::pinned_copy(DeviceId device, Index bytes) {
  BufferPtr& copy = pinned_copies_[device.index];
  group_state().grow(copy, {device, true}, bytes, name());
  return whole(copy).part(0, bytes);
}

void ArrayState::require_fresh(const ViewSpec& spec, const std::string& kernel) const {
  const Mode mode = spec.mode;
  if (mode == Mode::read_with_halo && halo_.width == 0) {
    throw UsageError(fmt::format(
        "kernel '{}' reads the halo of '{}', which has none; make the array with pk::Halo{{width}}",
        kernel, name()));
  }
  if (mode == Mode::read_with_halo && !is_halo_fresh_) {
    throw UsageError(
        fmt::format("kernel '{0}' reads the stale halo of '{1}'; call pk::exchange_halo({1}) first",
                    kernel, name()));
  }
  if (mode == Mode::read_all && !are_replicas_fresh_) {
    throw UsageError(
        fmt::format("kernel '{0}' reads a stale replica of '{1}'; call pk::all_gather({1}) first",
                    kernel, name()));
  }
  if (mode == Mode::read_ghosts &&
      !(ghost_copies_.contains(spec.plan) && ghost_copies_.at(spec.plan).is_fresh)) {
    throw UsageError(fmt::format(
        "kernel '{0}' reads stale ghosts of '{1}'; call pk::exchange_ghosts({1}, plan) first",
        kernel, name()));
  }
}

void ArrayState::mark_written() {
  is_halo_fresh_ = are_replicas_fresh_ = false;
  for (auto& [plan, copies] : ghost_copies_) copies.is_fresh = false;
}

Window ArrayState::window(const ViewSpec& spec, DeviceId device, Interval some) const {
  const Mode mode = spec.mode;
  if (mode == Mode::read_ghosts) {
    const BufferPtr& ghosts = ghost_copies_.at(spec.plan).ghosts[device.index];
    return {ghosts->data(), {}, whole(ghosts)};
  }
  if (mode == Mode::read_all && has_replicas()) {
    const BufferPtr& replica = replicas_[device.index];
    return {replica->data(), {0, rows()}, whole(replica)};
  }
  if (mode == Mode::read_all) some = {0, rows()};
  if (mode == Mode::read_shard) some = partition().rows_of(device);
  if (mode == Mode::read_offsets && !some.empty()) ++some.end;
  if (mode == Mode::read_with_halo) some = widened(some);
  return {shards_.origin(device), some, shards_.region(device, some)};
}

void require_extents(const ArrayState& array, const std::string& other, const Extents& extents) {
  if (array.extents() == extents) return;
  throw UsageError(fmt::format("deep_copy: '{}' is {}, and '{}' is {}", array.name(),
                               fmt::join(array.extents(), " x "), other,
                               fmt::join(extents, " x ")));
}

}  // namespace pk::detail
