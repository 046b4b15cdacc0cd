#include <fmt/format.h>

#include <cstring>
#include <utility>

#include <polykos/array/detail/replicated_state.hpp>
#include <polykos/array/range.hpp>
#include <polykos/runtime/detail/host_transfer.hpp>

namespace pk::detail {

ReplicatedState::ReplicatedState(const Group& group, const std::string& name, Index count,
                                 Index element_bytes)
    : Resource(group, name), count_(count), element_bytes_(element_bytes) {
  if (count != 1) box_of({count}, fmt::format("table '{}'", name));
  storage_ = group_state().scratch().replicated(bytes(), name);
}

void ReplicatedState::zero() {
  group_state().require_outside_step("allocates the table", name());
  for (const DeviceId device : group_state().local_ids()) {
    group_state().emit(zero_operation({device}, region(device)));
  }
  mark_written();
}

void ReplicatedState::upload(const void* values, Index count) {
  if (count != count_) {
    throw UsageError(fmt::format("deep_copy: table '{}' has {} elements, and the host has {}",
                                 name(), count_, count));
  }
  std::vector<HostPiece<const std::byte>> pieces;
  for (const DeviceId device : group_state().local_ids()) {
    pieces.push_back({static_cast<const std::byte*>(values), region(device)});
  }
  detail::upload(group_state(), name(), pieces);
  mark_written();
}

void ReplicatedState::download(void* values) {
  if (!is_mirrored_) {
    const HostPiece<std::byte> piece{static_cast<std::byte*>(values),
                                     region(group_state().first_local())};
    detail::download(group_state(), name(), {&piece, 1});
    return;
  }
  group_state().require_outside_step("makes the host wait for", name());
  group_state().await(whole(storage_.mirror), Usage::read);
  std::memcpy(values, storage_.mirror->data(), bytes());
}

BufferPtr ReplicatedState::mirror() const {
  return group_state().step() == nullptr ? storage_.mirror : nullptr;
}

void ReplicatedState::mark_mirrored(bool is_on_first_only) {
  is_mirrored_ = mirror() != nullptr;
  is_on_first_only_ = is_on_first_only && group().size() > 1;
}

void ReplicatedState::prepare() const {
  if (!std::exchange(is_on_first_only_, false)) return;
  GroupState& group = group_state();
  const auto fetch = [&] {
    for (const DeviceId device : group.local_ids()) {
      if (device == group.first_local()) continue;
      Operation copy = copy_operation({device}, "polykos share " + name(), region(device),
                                      whole(storage_.mirror).part(0, bytes()), true);
      // Once, and not as part of a step that is being recorded.
      if (group.step() != nullptr) {
        group.executor().issue(copy);
      } else {
        group.emit(std::move(copy));
      }
    }
  };
  CallKey key;
  if (group.calls().takes(1, Waits::few)) {
    key = {key_word(&type_tag<ReplicatedState>), key_word(address()),
           static_cast<std::uint64_t>(bytes())};
  }
  group.calls().run(std::move(key), Waits::few, fetch);
}

Region ReplicatedState::region(DeviceId device) const {
  GroupState& group = group_state();
  if (!group.is_local(device)) return group.elsewhere(device, bytes());
  if (device != group.first_local()) prepare();
  return {storage_.copies[device.index - group.first_local().index], {0, bytes()}};
}

Window ReplicatedState::window(const ViewSpec& /*spec*/, DeviceId device, Interval /*rows*/) const {
  return {region(device).data(), {0, rows_}, region(device)};
}

}  // namespace pk::detail
