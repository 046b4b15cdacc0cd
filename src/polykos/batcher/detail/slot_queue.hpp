#pragma once

#include <atomic>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <span>
#include <vector>

#include <polykos/batcher/detail/signal.hpp>
#include <polykos/support/index.hpp>

namespace pk::detail {

/// Who has each pinned slot of one device: nobody, a producer, or the dispatcher.
class SlotQueue {
 public:
  /// Takes the result of an item whose slot nobody holds, on the dispatcher's thread.
  using Recipient = std::function<void(const std::exception_ptr& failure)>;

  struct Request {
    Index slot = 0;
    Index channel = 0;
    Index size = 0;
  };

  SlotQueue(Index slots, Wait wait);

  // For any thread. Free slots are handed out in rotation.
  Index reserve();
  void release(Index slot);
  /// With a recipient, the slot is released after its call.
  void submit(const Request& request, Recipient recipient = {});
  /// Waits until the slot's item is done, and returns its failure, if any.
  std::exception_ptr await(Index slot);
  void close();

  // For the dispatcher.
  /// Appends the new requests, oldest first.
  void take(std::deque<Request>& waiting);
  /// Waits for a request. False once the queue is closed and empty.
  bool await_request();
  void finish(std::span<const Request> requests, const std::exception_ptr& failure);

 private:
  struct alignas(64) Slot {
    std::atomic<bool> is_pending{false};
    Slot* older = nullptr;
    Request request;
    std::exception_ptr failure;
    Recipient recipient;
  };

  std::vector<Slot> slots_;
  /// Requests form a stack without a lock, since a contended lock would put producers to sleep.
  alignas(64) std::atomic<Slot*> newest_{nullptr};
  std::atomic<bool> is_closed_{false};
  alignas(64) std::mutex free_mutex_;
  std::deque<Index> free_;
  Signal submitted_;
  Signal finished_;
  Signal released_;
};

}  // namespace pk::detail
