#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>
#include <vector>

#include <polykos/backend/cupti/call_log.hpp>
#include <polykos/trace/detail/tracer.hpp>

namespace pk::detail::cupti {
namespace {

constexpr std::size_t most_held = std::size_t{1} << 19;
constexpr std::int64_t longest_pause_in_a_poll = 20'000;

struct alignas(64) Log {
  std::mutex mutex;
  std::vector<HostEvent> events;
};

// Threads take the logs in turn, so few of them share a lock, and none has to be registered.
struct Logs {
  std::array<Log, 64> logs;
  std::atomic<std::size_t> next{0};
  std::atomic<std::size_t> held{0};
  std::atomic<std::uint64_t> dropped{0};
};

Logs& all_logs() {
  static auto* const state = new Logs;
  return *state;
}

}  // namespace

void log_call(const HostEvent& event, bool is_poll) {
  Logs& all = all_logs();
  thread_local Log& log = all.logs[all.next++ % all.logs.size()];
  const std::lock_guard lock(log.mutex);
  if (is_poll && !log.events.empty()) {
    HostEvent& last = log.events.back();
    if (last.thread == event.thread && last.name == event.name &&
        event.start - last.end < longest_pause_in_a_poll) {
      last.end = event.end;
      last.count = std::max(last.count, 1U) + 1;
      return;
    }
  }
  if (all.held >= most_held) {
    ++all.dropped;
    return;
  }
  ++all.held;
  log.events.push_back(event);
}

void write_logged_calls(Tracer& tracer) {
  Logs& all = all_logs();
  for (Log& log : all.logs) {
    std::vector<HostEvent> events;
    {
      const std::lock_guard lock(log.mutex);
      // Room for as many again, so that the program's thread seldom has to allocate.
      events.reserve(log.events.size());
      events.swap(log.events);
    }
    for (const HostEvent& event : events) tracer.write(event);
    all.held -= events.size();
  }
  tracer.count_dropped(all.dropped.exchange(0));
}

}  // namespace pk::detail::cupti
