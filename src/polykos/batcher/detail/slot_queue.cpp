#include <algorithm>
#include <utility>

#include <polykos/batcher/detail/slot_queue.hpp>

namespace pk::detail {

SlotQueue::SlotQueue(Index slots, Wait wait)
    : slots_(slots), submitted_(wait), finished_(wait), released_(wait) {
  for (Index slot = 0; slot < slots; ++slot) free_.push_back(slot);
}

Index SlotQueue::reserve() {
  Index slot = 0;
  released_.await([&] {
    const std::lock_guard lock(free_mutex_);
    if (free_.empty()) return false;
    slot = free_.front();
    free_.pop_front();
    return true;
  });
  return slot;
}

void SlotQueue::release(Index slot) {
  {
    const std::lock_guard lock(free_mutex_);
    free_.push_back(slot);
  }
  released_.notify();
}

void SlotQueue::submit(const Request& request, Recipient recipient) {
  Slot& slot = slots_[request.slot];
  slot.request = request;
  slot.recipient = std::move(recipient);
  slot.is_pending.store(true, std::memory_order_relaxed);
  slot.older = newest_;
  while (!newest_.compare_exchange_weak(slot.older, &slot)) {
  }
  submitted_.notify();
}

std::exception_ptr SlotQueue::await(Index slot) {
  finished_.await([&] { return !slots_[slot].is_pending; });
  return slots_[slot].failure;
}

void SlotQueue::close() {
  is_closed_ = true;
  submitted_.notify();
}

void SlotQueue::take(std::deque<Request>& waiting) {
  const auto known = std::ssize(waiting);
  for (const Slot* slot = newest_.exchange(nullptr); slot != nullptr; slot = slot->older) {
    waiting.push_back(slot->request);
  }
  std::reverse(waiting.begin() + known, waiting.end());
}

bool SlotQueue::await_request() {
  submitted_.await([&] { return newest_ != nullptr || is_closed_; });
  return newest_ != nullptr;
}

void SlotQueue::finish(std::span<const Request> requests, const std::exception_ptr& failure) {
  for (const Request& request : requests) {
    Slot& slot = slots_[request.slot];
    const Recipient recipient = std::exchange(slot.recipient, nullptr);
    slot.failure = failure;
    slot.is_pending = false;
    if (!recipient) continue;
    recipient(failure);
    release(request.slot);
  }
  finished_.notify();
}

}  // namespace pk::detail
