#include <algorithm>
#include <bit>
#include <utility>

#include <polykos/runtime/detail/executor.hpp>
#include <polykos/runtime/detail/scratch.hpp>

namespace pk::detail {

Scratch::Scratch(std::shared_ptr<Executor> executor)
    : executor_(std::move(executor)),
      local_(executor_->backend().local_devices()),
      partials_(local_),
      workspaces_(local_),
      sums_(local_),
      packings_(local_),
      arrivals_(local_),
      mailboxes_(local_) {}

bool Scratch::grow(BufferPtr& buffer, Place place, Index bytes, const char* label) {
  const auto size = static_cast<Index>(std::bit_ceil<std::uint64_t>(std::max<Index>(bytes, 4096)));
  return detail::grow(buffer, executor_, place, size, label);
}

Region Scratch::partial_bytes(DeviceId device, Index bytes) {
  grow(partials_[device], {device}, bytes, "polykos partials");
  return whole(partials_[device]);
}

Region Scratch::workspace(DeviceId device, Index bytes) {
  BufferPtr& buffer = workspaces_[device];
  // It can be as large as an array, so it grows no more than it must.
  detail::grow(buffer, executor_, {device}, bytes, "polykos workspace");
  return whole(buffer).part(0, bytes);
}

Region Scratch::sums(DeviceId device, Index bytes) {
  BufferPtr& buffer = sums_[device];
  detail::grow(buffer, executor_, {device}, bytes, "polykos sums");
  return whole(buffer).part(0, bytes);
}

Region Scratch::packing(DeviceId device, Index bytes) {
  BufferPtr& buffer = packings_[device];
  detail::grow(buffer, executor_, {device}, bytes, "polykos packing");
  return whole(buffer).part(0, bytes);
}

unsigned* Scratch::arrivals(DeviceId device, Index count, std::vector<Access>& accesses) {
  BufferPtr& buffer = arrivals_[device];
  if (grow(buffer, {device}, count * Index{sizeof(unsigned)}, "polykos arrivals")) {
    executor_->issue(zero_operation({device}, whole(buffer)));
  }
  return access<unsigned>(whole(buffer), Usage::write, accesses);
}

Region Scratch::mailbox(Place place, Index bytes) {
  grow(mailboxes_[place.device], place, bytes, "polykos mailbox");
  return whole(mailboxes_[place.device]).part(0, bytes);
}

Region Scratch::parcel(Parcel kind, Index bytes) {
  BufferPtr& buffer = parcels_[static_cast<int>(kind)];
  grow(buffer, {executor_->first_local(), true}, bytes, "polykos parcel");
  return whole(buffer).part(0, bytes);
}

ReplicatedStorage Scratch::replicated(Index bytes, const std::string& label) {
  constexpr Index pooled_size = 256;
  const auto allocate = [&](Index size, const std::string& name) {
    ReplicatedStorage storage;
    for (auto device = static_cast<int>(local_.begin); device < local_.end; ++device) {
      storage.copies.push_back(std::make_shared<Buffer>(executor_, Place{{device}}, size, name));
    }
    return storage;
  };
  if (bytes > pooled_size) return allocate(bytes, label);

  const auto is_idle = [](const BufferPtr& buffer) { return buffer.use_count() == 1; };
  // Always the first, so that a call which comes again finds the same memory, and can be replayed.
  for (const ReplicatedStorage& storage : pool_) {
    if (std::ranges::all_of(storage.copies, is_idle)) return storage;
  }
  const std::string name = "polykos scalar";
  ReplicatedStorage storage = allocate(pooled_size, name);
  storage.mirror = std::make_shared<Buffer>(executor_, Place{{}, true}, pooled_size, name);
  return pool_.emplace_back(std::move(storage));
}

}  // namespace pk::detail
