// What the host threads did: the kind of each call, the work that it queued, and contention.
#include <set>
#include <string_view>
#include <tuple>
#include <utility>

#include <polykos/diagnose/detail/run.hpp>

namespace pk::diagnose::detail {
namespace {

Activity activity_of_call(std::string_view name) {
  const auto has = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(words, [&](auto word) { return name.find(word) != name.npos; });
  };
  if (has({"DeviceSynchronize", "CtxSynchronize", "ThreadSynchronize"})) {
    return Activity::device_wait;
  }
  if (has({"Synchronize", "Query", "polykos wait", "command buffer full"})) return Activity::wait;
  if (has({"Memcpy"})) return Activity::copy;
  if (has({"Init", "Ctx", "Module", "Library", "Link", "SetDevice", "GetDevice", "DeviceGet",
           "DeviceReset", "PeerAccess", "FuncGet", "FuncSet", "KernelGet", "KernelSet"})) {
    return Activity::set_up;
  }
  if (has({"BeginCapture"})) return Activity::begin_capture;
  if (has({"EndCapture"})) return Activity::end_capture;
  if (has({"Free", "Unregister", "MemUnmap", "MemRelease", "StreamDestroy", "ExecDestroy"})) {
    return Activity::release;
  }
  if (has({"Malloc", "Alloc", "Register", "Create", "Destroy", "MemMap", "MemSetAccess",
           "Instantiate", "GraphUpload"})) {
    return Activity::allocation;
  }
  return Activity::dispatch;
}

void name_activities(Run& run) {
  std::vector<std::optional<Activity>> by_name(run.trace.names.size());
  for (EventId id = 0; id < run.size(); ++id) {
    Activity& activity = run.facts[id].activity;
    if (run[id].kind == EventKind::file) activity = Activity::file;
    if (run[id].kind == EventKind::set_up) activity = Activity::set_up;
    if (run[id].kind == EventKind::overhead) activity = Activity::tracing;
    if (run[id].kind == EventKind::messages) activity = Activity::messages;
    if (run[id].kind != EventKind::call) continue;
    std::optional<Activity>& known = by_name[run[id].name];
    if (!known) known = activity_of_call(run.name_of(id));
    activity = *known;
  }
}

/// Returns, for each event, whether it is a call that queued work.
std::vector<bool> find_issuers(Run& run) {
  using Key = std::tuple<std::int32_t, std::uint64_t, EventId>;
  std::vector<Key> calls;
  for (EventId id = 0; id < run.size(); ++id) {
    if (run[id].kind == EventKind::call && run[id].correlation != 0) {
      calls.emplace_back(run[id].process, run[id].correlation, id);
    }
  }
  std::ranges::sort(calls);
  std::vector<bool> issues(run.size());
  for (EventId id = 0; id < run.size(); ++id) {
    if (!run[id].is_device_work()) continue;
    const auto found =
        std::ranges::lower_bound(calls, Key{run[id].process, run[id].correlation, 0});
    if (found == calls.end()) continue;
    const auto [process, correlation, call] = *found;
    if (process != run[id].process || correlation != run[id].correlation) continue;
    run.facts[id].issuer = call;
    issues[call] = true;
    if (run[id].in_graph) ++run.facts[call].nodes;
  }
  return issues;
}

Segments innermost(const Run& run, const std::vector<EventId>& events) {
  Segments segments;
  std::vector<EventId> open;
  Nanoseconds now = run.whole.start;
  const auto advance = [&](Nanoseconds until) {
    for (; !open.empty(); open.pop_back()) {
      const Nanoseconds end = std::min(run[open.back()].end, until);
      if (end > now) segments.push_back({{std::exchange(now, end), end}, open.back()});
      if (run[open.back()].end > until) break;
    }
    now = until;
  };
  for (const EventId id : events) {
    advance(run[id].start);
    open.push_back(id);
  }
  advance(run.whole.end);
  return segments;
}

void follow_threads(Run& run) {
  std::vector<std::vector<EventId>> by_lane;
  run.first_thread.assign(run.trace.processes, -1);
  for (EventId id = 0; id < run.size(); ++id) {
    const Event& event = run[id];
    if (!event.is_on_host()) continue;
    if (std::ssize(by_lane) <= event.lane) by_lane.resize(event.lane + 1);
    by_lane[event.lane].push_back(id);
    if (run.first_thread[event.process] < 0) run.first_thread[event.process] = event.lane;
  }
  for (const std::vector<EventId>& events : by_lane) run.threads.push_back(innermost(run, events));
}

void find_contention(Run& run, const std::vector<bool>& issues) {
  struct Tally {
    std::set<std::int32_t> threads;
    std::int64_t calls = 0;
    std::int64_t overlapping = 0;
    EventId last_to_end = no_event;
  };
  std::vector<Tally> tallies(run.trace.processes);
  for (EventId id = 0; id < run.size(); ++id) {
    // A large copy is long because of its bytes, whoever else is calling.
    if (!issues[id] || run[id].bytes >= small_copy_bytes) continue;
    Tally& tally = tallies[run[id].process];
    tally.threads.insert(run[id].lane);
    ++tally.calls;
    const EventId last = tally.last_to_end;
    if (last != no_event && run[last].end > run[id].start && run[last].lane != run[id].lane) {
      ++tally.overlapping;
    }
    if (last == no_event || run[id].end > run[last].end) tally.last_to_end = id;
  }
  for (const Tally& tally : tallies) {
    const bool contends = 3 * tally.overlapping > tally.calls;
    run.contenders.push_back(contends ? static_cast<int>(tally.threads.size()) : 0);
  }
}

}  // namespace

void study_calls(Run& run) {
  name_activities(run);
  follow_threads(run);
  find_contention(run, find_issuers(run));
}

}  // namespace pk::diagnose::detail
