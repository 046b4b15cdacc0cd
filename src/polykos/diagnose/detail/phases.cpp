#include <map>
#include <set>
#include <utility>

#include <polykos/diagnose/detail/phases.hpp>

namespace pk::diagnose::detail {
namespace {

constexpr Nanoseconds least_delay = millisecond;

/// Not one with which Polykos keeps its counts or proves a route.
bool is_own_kernel(const Run& run, const Event& event) {
  return event.kind == EventKind::kernel &&
         !(event.is_labelled && run.trace.names[event.name].starts_with("polykos "));
}

/// The work that the program is for, by start: kernels with a hundredth of the kernels' time or a
/// hundred launches. That leaves out those that libraries run as they start and stop.
std::vector<EventId> main_work(const Run& run) {
  const bool has_kernels = std::ranges::any_of(
      run.trace.events, [&](const Event& event) { return is_own_kernel(run, event); });
  const auto counts = [&](const Event& event) {
    return has_kernels ? is_own_kernel(run, event) : event.is_device_work();
  };
  std::vector<double> time(run.trace.names.size());
  std::vector<std::int32_t> launches(time.size());
  double total = 0;
  for (const Event& event : run.trace.events) {
    if (!counts(event)) continue;
    time[event.name] += static_cast<double>(event.duration());
    total += static_cast<double>(event.duration());
    ++launches[event.name];
  }
  // Of many different kernels, none may reach a hundredth.
  const double least = std::min(total / 100, *std::ranges::max_element(time) / 10);
  std::vector<EventId> work;
  for (EventId id = 0; id < run.size(); ++id) {
    const std::int32_t name = run[id].name;
    if (counts(run[id]) && (time[name] >= least || launches[name] >= 100)) work.push_back(id);
  }
  return work;
}

/// Buffers that grow a few times are start-up. A loop frees what it made again and again, or
/// allocates for most of its kernels.
bool allocates_in_loop(const Run& run, const std::vector<EventId>& work, Span core) {
  // Calls with no kernel between them are one round.
  const auto rounds_of = [&](Activity activity) {
    std::size_t rounds = 0;
    std::size_t kernels = 0;
    for (EventId id = 0; id < run.size() && run[id].start < core.end; ++id) {
      if (run.facts[id].activity != activity) continue;
      const std::size_t before = kernels;
      while (kernels < work.size() && work[kernels] < id) ++kernels;
      if (kernels > before) ++rounds;
    }
    return rounds;
  };
  const std::size_t often = 3 + run.devices.size();
  return rounds_of(Activity::release) >= often ||
         rounds_of(Activity::allocation) >= std::max(2 * often, work.size() / 4);
}

/// Whether the work began as soon as other work ended, having been queued or kept by a host wait.
bool was_handed_over(const Run& run, EventId work) {
  const auto before = reaching(run.any_busy, {run[work].start - least_delay, run[work].start});
  if (before.empty() || run[before.back().event].end > run[work].start) return false;
  const Nanoseconds handover = before.back().end;
  if (run.facts[work].issuer == no_event || run.issue_time(work) < handover) return true;
  const auto host = reaching(run.host_of(work), {handover - 1, handover});
  return !host.empty() && blocks(run.facts[host.front().event].activity);
}

std::vector<LateStart> late_devices(const Run& run, const std::vector<EventId>& work) {
  std::vector<LateStart> late;
  std::set<std::int32_t> started;
  for (const EventId id : work) {
    if (!started.insert(run[id].device).second) continue;
    const Span delay{run[work.front()].start, run[id].start};
    if (delay.length() < least_delay) continue;
    const EventId first = *std::ranges::upper_bound(run.devices[run[id].device].work, work.front());
    if (!was_handed_over(run, first)) late.push_back({delay, id});
  }
  return late;
}

/// On one device, streams that each launch the same kernel stand for devices. One is late if the
/// device stood still before its first launch, and most others needed no such pause.
std::vector<LateStart> late_streams(const Run& run, const std::vector<EventId>& work) {
  std::map<std::int32_t, std::set<std::int32_t>> lanes_by_name;
  std::vector<LateStart> late;
  std::size_t streams = 0;
  for (const EventId id : work) {
    std::set<std::int32_t>& lanes = lanes_by_name[run[id].name];
    if (!lanes.insert(run[id].lane).second) break;
    streams = std::max(streams, lanes.size());
    const auto after = std::ranges::upper_bound(run.any_busy, run[id].start, {}, &Span::end);
    if (lanes.size() == 1 || after == run.any_busy.begin() || after == run.any_busy.end()) continue;
    const Span delay{std::prev(after)->end, after->start};
    if (delay.end == run[id].start && delay.length() >= least_delay) late.push_back({delay, id});
  }
  if (2 * late.size() > streams) late.clear();
  return late;
}

Spans start_up_of(const Run& run, const Phases& phases) {
  std::vector<Span> spans{{run.whole.start, phases.core.start}, {phases.core.end, run.whole.end}};
  for (const Segments& thread : run.threads) {
    std::optional<Nanoseconds> capture_start;
    for (const Segment& segment : thread) {
      const Activity activity = run.facts[segment.event].activity;
      if (activity == Activity::set_up) spans.push_back(segment);
      if (phases.allocates_in_loop) continue;
      if (allocates(activity)) spans.push_back(segment);
      if (activity == Activity::begin_capture) capture_start = segment.start;
      if (activity == Activity::end_capture && capture_start) {
        spans.push_back({*std::exchange(capture_start, std::nullopt), segment.end});
      }
    }
  }
  std::vector<Span> excluded(run.any_busy.begin(), run.any_busy.end());
  excluded.insert(excluded.end(), phases.late_starts.begin(), phases.late_starts.end());
  return without(united(std::move(spans)), united(std::move(excluded)));
}

}  // namespace

Phases find_phases(const Run& run) {
  const std::vector<EventId> work = main_work(run);
  Phases phases;
  phases.core = run.span_of(work.front());
  for (const EventId id : work) phases.core.end = std::max(phases.core.end, run[id].end);
  phases.allocates_in_loop = allocates_in_loop(run, work, phases.core);
  phases.late_starts = run.devices.size() > 1 ? late_devices(run, work) : late_streams(run, work);
  phases.start_up = start_up_of(run, phases);
  return phases;
}

}  // namespace pk::diagnose::detail
