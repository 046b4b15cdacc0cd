// Which rank each exchange of messages waited for, and until when.
#include <cstdlib>
#include <unordered_map>

#include <polykos/diagnose/detail/run.hpp>

namespace pk::diagnose::detail {
namespace {

struct End {
  std::uint64_t number = 0;
  bool is_sent = false;
  EventId event = no_event;
};

std::vector<End> ends_by_number(const Run& run) {
  std::unordered_map<std::uint64_t, EventId> events;
  for (EventId id = 0; id < run.size(); ++id) {
    if (run[id].kind == EventKind::messages) events[run[id].correlation] = id;
  }
  std::vector<End> ends;
  for (const MessageEnd& end : run.trace.message_ends) {
    const auto found = events.find(end.correlation);
    if (found != events.end()) ends.push_back({end.number, end.is_sent, found->second});
  }
  std::ranges::sort(ends, {}, [](const End& end) { return std::pair(end.number, end.event); });
  return ends;
}

/// Numbers repeat between jobs and by chance, so of those that fit, the nearest in time is taken.
EventId partner_of(const Run& run, const std::vector<End>& ends, std::size_t index) {
  constexpr std::size_t reach = 128;
  const End& own = ends[index];
  const auto distance = [&](EventId id) { return std::abs(run[id].end - run[own.event].end); };
  EventId nearest = no_event;
  for (const int step : {-1, 1}) {
    std::size_t at = index + step;
    for (std::size_t left = reach; left > 0 && at < ends.size() && ends[at].number == own.number;
         --left, at += step) {
      const End& other = ends[at];
      if (other.is_sent == own.is_sent || run[other.event].process == run[own.event].process) {
        continue;
      }
      if (nearest == no_event || distance(other.event) < distance(nearest)) nearest = other.event;
    }
  }
  return nearest;
}

}  // namespace

void study_messages(Run& run) {
  const std::vector<End> ends = ends_by_number(run);
  for (std::size_t index = 0; index < ends.size(); ++index) {
    const EventId own = ends[index].event;
    const EventId partner = partner_of(run, ends, index);
    if (partner == no_event) continue;
    // A small message leaves without waiting for its receiver.
    if (ends[index].is_sent && run[partner].start >= run[own].end) continue;
    EventId& awaited = run.facts[own].awaited;
    if (run[partner].start > run[awaited == no_event ? own : awaited].start) awaited = partner;
  }
}

Span transfer_in(const Run& run, EventId messages) {
  const EventId awaited = run.facts[messages].awaited;
  const Nanoseconds ready = run[awaited == no_event ? messages : awaited].start;
  return {std::min(ready, run[messages].end), run[messages].end};
}

}  // namespace pk::diagnose::detail
