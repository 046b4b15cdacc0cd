#pragma once

#include <cstdint>
#include <vector>

#include <polykos/backend/detail/backend.hpp>
#include <polykos/runtime/detail/usage_log.hpp>

namespace pk::detail {

/// Numbers the work on each of this rank's queues, and turns "after this ticket" into the fewest
/// event calls. Tickets count the queues from this rank's first.
class Timeline {
 public:
  explicit Timeline(Backend& backend);

  /// The queue on which all others join, and from which graphs start.
  QueueId origin() const { return fork_event_.queue; }

  /// Call before enqueueing on `queue`, after which `order` adds its waits.
  void prepare(QueueId queue);
  void order(QueueId queue, Ticket after);
  /// Call after enqueueing one operation on `queue`.
  Ticket advance(QueueId queue);
  /// Makes sure that waiting for `ticket` will not also wait for later work.
  void pin(Ticket ticket) { event_for(ticket); }

  /// Makes `origin` wait for every queue.
  void join();
  /// Makes every queue wait for what is on `origin` now. After `join`, this settles all tickets.
  void fork();
  /// Forgets the events recorded in a graph capture: nothing outside may wait for them.
  void discard_events();

  /// Whether later work is certain to come after `ticket`.
  bool is_settled(Ticket ticket) const;
  /// These block the host, and return whether they had to ask the device.
  bool await(Ticket ticket);
  bool await_fork();
  Ticket last_ticket(int queue) const { return {queue, queues_[queue].issued}; }
  int queue_count() const { return static_cast<int>(queues_.size()); }

 private:
  static constexpr int ring_size = events_per_queue - 1;
  static constexpr std::size_t remembered_queues = 256;

  struct Queue {
    std::uint64_t issued = 0;
    std::uint64_t joined = 0;
    std::uint64_t completed = 0;
    bool awaits_fork = false;
    /// The latest on each other queue. Beyond `remembered_queues`, they take turns at a place.
    std::vector<Ticket> waited_for;
    std::uint64_t recorded[ring_size] = {};
  };

  int number_of(QueueId queue) const { return queue.index() - origin().index(); }
  bool has_event(Ticket ticket) const;
  EventId event_for(Ticket ticket);

  Backend& backend_;
  std::vector<Queue> queues_;
  EventId fork_event_;
  bool is_lone_device_;
  bool fork_pending_ = false;
};

}  // namespace pk::detail
