#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include <polykos/runtime/detail/executor.hpp>
#include <polykos/support/error.hpp>
#include <polykos/support/text.hpp>

namespace pk::detail {
namespace {

WaitKind kind_of(Usage earlier, Usage later) {
  if (earlier == Usage::read) return WaitKind::write_after_read;
  return later == Usage::read ? WaitKind::read_after_write : WaitKind::write_after_write;
}

void count_copy(Counters& counters, const Copy& copy) {
  ++counters.copies;
  const auto bytes = static_cast<Index>(copy.bytes);
  if (copy.from_place.pinned) {
    counters.bytes_uploaded += bytes;
  } else if (copy.to_place.pinned) {
    counters.bytes_downloaded += bytes;
  } else if (copy.from_place.device != copy.to_place.device) {
    counters.bytes_between_devices += bytes;
  }
}

}  // namespace

Executor::Executor(std::shared_ptr<Session> session, std::unique_ptr<Backend> backend)
    : session_(std::move(session)),
      backend_(std::move(backend)),
      local_(backend_->local_devices()),
      timeline_(*backend_) {}

Ticket Executor::issue(const Operation& operation) {
  if (!is_local(operation.queue.device)) return {};
  if (const auto* work = std::get_if<HostWork>(&operation.action)) {
    // Backwards, since a wait for a queue's later copy covers its earlier ones.
    std::for_each(operation.accesses.rbegin(), operation.accesses.rend(),
                  [this](const Access& use) { await(use.region, use.usage); });
    work->run();
    return {};
  }
  count(operation);
  return enqueue(operation);
}

Ticket Executor::enqueue(const Operation& operation) {
  timeline_.prepare(operation.queue);
  for (const auto& [region, usage] : operation.accesses) {
    UsageLog& log = region.buffer->log();
    log.forget_if([&](Ticket ticket) { return timeline_.is_settled(ticket); });
    log.for_each_conflict(region.bytes, usage, [&, later = usage](const UsageLog::Entry& earlier) {
      if (kind_of(earlier.usage, later) == dropped_) return;
      timeline_.order(operation.queue, earlier.ticket);
    });
  }
  // Work that throws may have queued kernels first, so it takes its ticket either way.
  std::exception_ptr failure;
  try {
    if (const auto* work = std::get_if<Work>(&operation.action)) {
      backend_->launch(operation.queue, operation.label, *work);
    } else {
      backend_->copy(operation.queue, operation.label, std::get<Copy>(operation.action));
    }
  } catch (...) {
    failure = std::current_exception();
  }
  const Ticket ticket = timeline_.advance(operation.queue);
  for (const auto& [region, usage] : operation.accesses) {
    region.buffer->log().add({region.bytes, usage, ticket});
  }
  if (failure) std::rethrow_exception(failure);
  return ticket;
}

void Executor::count(const Operation& operation) {
  if (operation.is_check) return;
  if (const auto* copy = std::get_if<Copy>(&operation.action)) {
    count_copy(counters_, *copy);
    for (const Copy& further : copy->joined) count_copy(counters_, further);
  } else {
    ++counters_.launches;
  }
}

void Executor::await(const Region& region, Usage usage) {
  if (dropped_ != WaitKind::host) await_uses(*region.buffer, region.bytes, usage);
  finish_host_wait(false);
}

void Executor::await(Ticket ticket) { finish_host_wait(timeline_.await(ticket)); }

void Executor::await_all() { finish_host_wait(await_queues()); }

void Executor::drain() noexcept {
  await_quietly([this] { await_queues(); });
}

bool Executor::await_queues() {
  bool waited = timeline_.await_fork();
  for (int queue = 0; queue < timeline_.queue_count(); ++queue) {
    waited |= timeline_.await(timeline_.last_ticket(queue));
  }
  return waited;
}

void Executor::await_quietly(const std::function<void()>& wait) noexcept {
  const auto succeeds = [this](const auto& action) {
    try {
      action();
      return true;
    } catch (...) {
      if (!deferred_failure_) deferred_failure_ = std::current_exception();
      return false;
    }
  };
  while (!succeeds(wait)) {
    // A simulated device stops at each callback that throws, and has more to run afterwards.
    if (backend_->devices().front().kind == DeviceKind::simulated) continue;
    // A failed GPU stays failed, but the others may still be using the memory.
    for (int queue = 0; queue < timeline_.queue_count(); ++queue) {
      succeeds([&] { timeline_.await(timeline_.last_ticket(queue)); });
    }
    return;
  }
}

// Logs do not show what graphs use, so the last graph counts as a use of everything.
void Executor::await_uses(Buffer& buffer, Interval bytes, Usage usage) {
  bool waited = timeline_.await_fork();
  buffer.log().for_each_conflict(
      bytes, usage, [&](const UsageLog::Entry& entry) { waited |= timeline_.await(entry.ticket); });
  if (waited) ++counters_.host_waits;
}

void Executor::finish_host_wait(bool waited) {
  if (waited) ++counters_.host_waits;
  if (deferred_failure_) std::rethrow_exception(std::exchange(deferred_failure_, nullptr));
}

int Executor::busy_queues() const {
  int busy = 0;
  for (int queue = 0; queue < timeline_.queue_count(); ++queue) {
    busy += timeline_.is_settled(timeline_.last_ticket(queue)) ? 0 : 1;
  }
  return busy;
}

std::unique_ptr<Graph> Executor::capture(std::span<const Operation> operations) {
  timeline_.join();
  timeline_.fork();
  const auto leave_capture = [&] {
    timeline_.discard_events();
    timeline_.fork();
  };
  std::unique_ptr<Graph> graph;
  try {
    graph = backend_->capture(timeline_.origin(), [&] {
      timeline_.fork();
      for (const Operation& operation : operations) enqueue(operation);
      timeline_.join();
    });
  } catch (...) {
    leave_capture();
    throw;
  }
  leave_capture();
  return graph;
}

void Executor::replay(Graph& graph, std::span<const Operation> operations) {
  timeline_.join();
  graph.launch();
  timeline_.fork();
  ++counters_.graph_launches;
  for (const Operation& operation : operations) count(operation);
}

void* Executor::allocate(Place place, Index bytes, const std::string& label) {
  void* memory = backend_->allocate(place, std::max<Index>(bytes, 1));
  if (memory == nullptr) {
    const std::string where =
        place.pinned ? "in pinned host memory" : fmt::format("on device {}", place.device.index);
    throw MemoryError(fmt::format(
        "not enough memory: '{}' needs {} {}, where {} is free; use a smaller size or more GPUs",
        label, format_bytes(bytes), where,
        format_bytes(static_cast<Index>(backend_->free_memory(place)))));
  }
  if (!exists_here(place)) return memory;
  session_->note_allocation(label, place.pinned, memory, bytes);
  ++counters_.allocations;
  (place.pinned ? counters_.pinned_bytes : counters_.device_bytes) += bytes;
  counters_.peak_device_bytes = std::max(counters_.peak_device_bytes, counters_.device_bytes);
  return memory;
}

void Executor::release(Buffer& buffer) noexcept {
  const Place place = buffer.place();
  if (!exists_here(place)) return;
  await_quietly([&] { await_uses(buffer, {0, buffer.size()}, Usage::write); });
  session_->note_release(buffer.label(), place.pinned, buffer.data(), buffer.size());
  backend_->release(place, buffer.data());
  (place.pinned ? counters_.pinned_bytes : counters_.device_bytes) -= buffer.size();
}

}  // namespace pk::detail
