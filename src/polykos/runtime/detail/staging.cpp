#include <algorithm>
#include <bit>
#include <utility>

#include <polykos/runtime/detail/executor.hpp>
#include <polykos/runtime/detail/staging.hpp>

namespace pk::detail {

Staging::Staging(std::shared_ptr<Executor> executor)
    : executor_(std::move(executor)), rings_(executor_->backend().local_devices()) {}

Region Staging::next(DeviceId device, Index bytes) {
  constexpr Index alignment = 256;
  constexpr Index smallest_ring = Index{64} << 10;
  Ring& ring = rings_[device];
  const Index padded = divide_up(bytes, alignment) * alignment;
  const auto needed = static_cast<Index>(
      std::bit_ceil<std::uint64_t>(std::max(smallest_ring, padded * (chunks_in_flight + 1))));
  if (!ring.buffer || ring.buffer->size() < needed) {
    ring = {std::make_shared<Buffer>(executor_, Place{device, true}, needed, "polykos staging"), 0};
  }
  if (ring.position + padded > ring.buffer->size()) ring.position = 0;
  const Index begin = std::exchange(ring.position, ring.position + padded);
  return {ring.buffer, {begin, begin + bytes}};
}

Index Staging::chunk_size(Index bytes) {
  constexpr Index smallest_chunk = Index{512} << 10;
  const auto share = static_cast<Index>(std::bit_ceil<std::uint64_t>(bytes / 16));
  return std::clamp(share, smallest_chunk, largest_chunk);
}

}  // namespace pk::detail
