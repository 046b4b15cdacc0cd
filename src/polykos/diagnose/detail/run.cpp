#include <array>
#include <functional>
#include <limits>
#include <queue>
#include <utility>

#include <polykos/diagnose/detail/run.hpp>
#include <polykos/support/error.hpp>

namespace pk::diagnose::detail {
namespace {

void drop_unused_devices(Trace& trace) {
  std::vector<bool> works(trace.devices.size());
  for (const Event& event : trace.events) {
    if (event.is_device_work()) works[event.device] = true;
  }
  std::vector<std::int32_t> new_index(works.size(), -1);
  std::vector<TracedDevice> used;
  for (std::size_t device = 0; device < works.size(); ++device) {
    if (!works[device]) continue;
    new_index[device] = static_cast<std::int32_t>(used.size());
    used.push_back(trace.devices[device]);
  }
  trace.devices = std::move(used);
  for (Event& event : trace.events) {
    if (!event.is_on_host()) event.device = new_index[event.device];
  }
  std::erase_if(trace.events,
                [](const Event& event) { return !event.is_on_host() && event.device < 0; });
}

constexpr int rank_count = 5;

/// Where work overlaps, the lowest rank counts.
int rank_of(const Run& run, EventId id) {
  if (run[id].computes()) return 0;
  const std::optional<Cause> cause = run.facts[id].cause;
  if (cause == Cause::host_staged_exchange) return 1;
  if (cause == Cause::bulk_readback) return 2;
  return cause ? 3 : 4;
}

/// A grid that is not known is taken to fill the device. So is any above this size, which keeps the
/// running sum exact.
double blocks_of(const Event& event) {
  constexpr double plenty = 1 << 20;
  if (!event.computes()) return 0;
  return event.blocks > 0 ? std::min<double>(event.blocks, plenty) : plenty;
}

Segments busy_segments(const Run& run, const std::vector<EventId>& work) {
  using Ending = std::pair<Nanoseconds, EventId>;
  std::priority_queue<Ending, std::vector<Ending>, std::greater<>> running;
  std::array<Ending, rank_count> last_to_end;
  last_to_end.fill({std::numeric_limits<Nanoseconds>::min(), no_event});
  Segments segments;
  double blocks = 0;
  Nanoseconds now = 0;
  const auto advance = [&](Nanoseconds until) {
    if (until > now && !running.empty()) {
      const auto representative = [&](int rank) {
        while (rank < rank_count && last_to_end[rank].first <= now) ++rank;
        return rank < rank_count ? last_to_end[rank].second : no_event;
      };
      segments.push_back(
          {{now, until}, representative(0), static_cast<float>(blocks), representative(1)});
    }
    now = until;
  };
  const auto finish_until = [&](Nanoseconds until) {
    for (; !running.empty() && running.top().first <= until; running.pop()) {
      advance(running.top().first);
      blocks -= blocks_of(run[running.top().second]);
    }
  };
  for (const EventId id : work) {
    finish_until(run[id].start);
    advance(run[id].start);
    running.emplace(run[id].end, id);
    blocks += blocks_of(run[id]);
    Ending& last = last_to_end[rank_of(run, id)];
    last = std::max(last, Ending{run[id].end, id});
  }
  finish_until(std::numeric_limits<Nanoseconds>::max());
  return segments;
}

}  // namespace

Run::Run(Trace from) : trace(std::move(from)) {
  drop_unused_devices(trace);
  if (trace.devices.empty()) {
    throw InputError("the trace holds no kernel and no copy, so there is nothing to explain");
  }
  // Every field that a rule could see breaks ties, so the order of the file does not matter.
  std::ranges::sort(trace.events, {}, [](const Event& event) {
    return std::tuple(event.start, -event.end, event.kind, event.device, event.lane, event.name,
                      event.correlation);
  });
  facts.resize(trace.events.size());
  devices.resize(trace.devices.size());
  ranks.resize(trace.processes);
  whole = span_of(0);
  std::vector<EventId> all_work;
  for (EventId id = 0; id < size(); ++id) {
    const Event& event = trace.events[id];
    whole.end = std::max(whole.end, event.end);
    if (event.kind == EventKind::wait) devices[event.device].waits.push_back(span_of(id));
    if (!event.is_device_work()) continue;
    devices[event.device].work.push_back(id);
    ranks[event.process] = trace.devices[event.device].rank;
    all_work.push_back(id);
  }
  study_calls(*this);
  study_copies(*this);
  study_default_stream(*this);
  study_messages(*this);
  for (DeviceRun& device : devices) {
    device.busy = busy_segments(*this, device.work);
    device.waits = united(std::move(device.waits));
  }
  any_busy = busy_segments(*this, all_work);
}

Nanoseconds Run::issue_time(EventId work) const {
  const EventId call = facts[work].issuer;
  return trace.events[call == no_event ? work : call].start;
}

std::int32_t Run::thread_of(EventId work) const {
  const EventId call = facts[work].issuer;
  return call == no_event ? first_thread[trace.events[work].process] : trace.events[call].lane;
}

const Segments& Run::host_of(EventId work) const {
  static const Segments nothing;
  const std::int32_t thread = thread_of(work);
  return thread < 0 ? nothing : threads[thread];
}

}  // namespace pk::diagnose::detail
