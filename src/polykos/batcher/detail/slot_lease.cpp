#include <fmt/format.h>

#include <cstring>
#include <utility>

#include <polykos/batcher/detail/batcher_state.hpp>
#include <polykos/batcher/detail/dispatcher.hpp>

namespace pk::detail {

SlotLease::SlotLease(std::shared_ptr<const BatcherState> batcher, Index channel)
    : batcher_(std::move(batcher)),
      dispatcher_(&batcher_->dispatcher_of(channel)),
      channel_(channel),
      slot_(dispatcher_->queue().reserve()) {}

SlotLease& SlotLease::operator=(SlotLease&& other) noexcept {
  if (this == &other) return *this;
  release();
  batcher_ = std::move(other.batcher_);
  dispatcher_ = other.dispatcher_;
  channel_ = other.channel_;
  slot_ = other.slot_;
  phase_ = other.phase_;
  return *this;
}

const BatcherState& SlotLease::batcher() const {
  if (!batcher_) throw UsageError("a batcher's slot was used after a move; reserve a new one");
  return *batcher_;
}

std::byte* SlotLease::input() const {
  require_idle();
  return dispatcher_->input(slot_);
}

void SlotLease::submit(Index size) {
  require_idle(size);
  dispatcher_->queue().submit({slot_, channel_, size});
  phase_ = Phase::submitted;
}

void SlotLease::submit_copy(const void* values, Index size, Index element_bytes,
                            Recipient recipient) {
  require_idle(size);
  if (size > 0) std::memcpy(dispatcher_->input(slot_), values, size * element_bytes);
  dispatcher_->queue().submit(
      {slot_, channel_, size},
      [result = dispatcher_->output(slot_), recipient = std::move(recipient)](
          const std::exception_ptr& failure) { recipient(result, failure); });
  batcher_.reset();
}

const std::byte* SlotLease::output() {
  const std::string& label = batcher().label();
  if (phase_ == Phase::fresh) {
    throw UsageError(fmt::format("a slot of '{}' has no result yet; call submit() first", label));
  }
  const std::exception_ptr failure = dispatcher_->queue().await(slot_);
  phase_ = Phase::collected;
  if (failure) std::rethrow_exception(failure);
  return dispatcher_->output(slot_);
}

void SlotLease::require_idle(Index size) const {
  const Index most = batcher().options().input_size;
  if (size < 0 || size > most) {
    throw UsageError(
        fmt::format("an item of '{}' has {} elements; give 0 to {}, or raise input_size",
                    batcher_->label(), size, most));
  }
  if (phase_ == Phase::submitted) {
    throw UsageError(
        fmt::format("a slot of '{}' is still on its way; call get() first", batcher_->label()));
  }
}

void SlotLease::release() noexcept {
  if (!batcher_) return;
  dispatcher_->queue().await(slot_);
  dispatcher_->queue().release(slot_);
}

}  // namespace pk::detail
