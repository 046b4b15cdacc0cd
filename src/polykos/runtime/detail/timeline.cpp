#include <algorithm>
#include <utility>

#include <polykos/runtime/detail/timeline.hpp>

namespace pk::detail {

Timeline::Timeline(Backend& backend)
    : backend_(backend),
      queues_(backend.devices().size() * lane_count),
      fork_event_{{{static_cast<int>(backend.local_devices().begin)}}, ring_size},
      is_lone_device_(backend.devices().size() == 1 && !backend.is_spread()) {
  for (Queue& queue : queues_) queue.waited_for.resize(std::min(queues_.size(), remembered_queues));
}

void Timeline::prepare(QueueId queue) {
  if (std::exchange(queues_[number_of(queue)].awaits_fork, false))
    backend_.wait(queue, fork_event_);
}

void Timeline::order(QueueId queue, Ticket after) {
  if (after.queue == number_of(queue) || is_settled(after)) return;
  Ticket& waited_for = queues_[number_of(queue)].waited_for[after.queue % remembered_queues];
  if (waited_for.queue == after.queue && after.sequence <= waited_for.sequence) return;
  backend_.wait(queue, event_for(after));
  waited_for = after;
}

Ticket Timeline::advance(QueueId queue) {
  const Ticket ticket{number_of(queue), ++queues_[number_of(queue)].issued};
  // An event recorded late also covers later work, which would serialise the devices. The kernels
  // of a lone device rarely have anyone waiting, so they skip the cost.
  if (!is_lone_device_ || queue.lane != Lane::compute) pin(ticket);
  return ticket;
}

void Timeline::join() {
  for (int queue = 0; queue < queue_count(); ++queue) order(origin(), last_ticket(queue));
}

void Timeline::fork() {
  backend_.record(fork_event_);
  for (Queue& queue : queues_) {
    queue.joined = queue.issued;
    queue.awaits_fork = &queue != queues_.data();
  }
  fork_pending_ = true;
}

void Timeline::discard_events() {
  for (Queue& queue : queues_) std::ranges::fill(queue.recorded, 0);
}

bool Timeline::is_settled(Ticket ticket) const {
  const Queue& queue = queues_[ticket.queue];
  return ticket.sequence <= std::max(queue.joined, queue.completed);
}

bool Timeline::await(Ticket ticket) {
  Queue& queue = queues_[ticket.queue];
  if (ticket.sequence <= queue.completed) return false;
  if (ticket.sequence <= queue.joined && !has_event(ticket)) return await_fork();
  backend_.synchronize(event_for(ticket));
  queue.completed = ticket.sequence;
  return true;
}

bool Timeline::await_fork() {
  if (!fork_pending_) return false;
  backend_.synchronize(fork_event_);
  fork_pending_ = false;
  for (Queue& queue : queues_) {
    queue.completed = std::max(queue.completed, queue.joined);
    queue.awaits_fork = false;
  }
  return true;
}

// A slot that has been reused since holds a later event of the same queue, which serves as well.
bool Timeline::has_event(Ticket ticket) const {
  return queues_[ticket.queue].recorded[ticket.sequence % ring_size] >= ticket.sequence;
}

EventId Timeline::event_for(Ticket ticket) {
  const EventId event{QueueId::from_index(origin().index() + ticket.queue),
                      static_cast<int>(ticket.sequence % ring_size)};
  if (!has_event(ticket)) {
    backend_.record(event);
    queues_[ticket.queue].recorded[event.slot] = queues_[ticket.queue].issued;
  }
  return event;
}

}  // namespace pk::detail
