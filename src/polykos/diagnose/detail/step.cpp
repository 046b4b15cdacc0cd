#include <fmt/format.h>

#include <map>
#include <tuple>

#include <polykos/diagnose/detail/findings.hpp>

namespace pk::diagnose::detail {
namespace {

constexpr std::size_t most_events = 500;

/// The starts of the kernel that takes the most time on one stream, of those that repeat there.
std::vector<Nanoseconds> beats(const Run& run) {
  using Key = std::pair<std::int32_t, std::int32_t>;
  std::map<Key, std::pair<double, int>> time_and_count;
  for (const Event& event : run.trace.events) {
    if (event.kind != EventKind::kernel) continue;
    auto& [time, count] = time_and_count[{event.lane, event.name}];
    time += static_cast<double>(event.duration());
    ++count;
  }
  std::erase_if(time_and_count, [](const auto& entry) { return entry.second.second < 3; });
  if (time_and_count.empty()) return {};
  const Key chosen = std::ranges::max_element(time_and_count, {}, [](const auto& entry) {
                       return entry.second;
                     })->first;
  std::vector<Nanoseconds> starts;
  for (const Event& event : run.trace.events) {
    if (event.kind == EventKind::kernel && Key{event.lane, event.name} == chosen) {
      starts.push_back(event.start);
    }
  }
  return starts;
}

Span median_step(const std::vector<Nanoseconds>& starts) {
  std::vector<Span> steps;
  for (std::size_t next = 1; next < starts.size(); ++next) {
    steps.push_back({starts[next - 1], starts[next]});
  }
  const auto middle = steps.begin() + std::ssize(steps) / 2;
  std::ranges::nth_element(steps, middle, {}, &Span::length);
  return *middle;
}

StepEvent::Kind kind_of(const Event& event) {
  if (event.computes()) return StepEvent::kernel;
  if (event.kind == EventKind::copy) return StepEvent::copy;
  if (event.kind == EventKind::wait) return StepEvent::wait;
  if (event.kind == EventKind::messages) return StepEvent::network;
  return event.kind == EventKind::file ? StepEvent::file : StepEvent::call;
}

std::vector<EventId> longest_within(const Run& run, Span window) {
  std::vector<EventId> shown;
  for (EventId id = 0; id < run.size() && run[id].start < window.end; ++id) {
    if (run[id].end > window.start && run[id].kind != EventKind::overhead) shown.push_back(id);
  }
  if (shown.size() <= most_events) return shown;
  std::ranges::nth_element(shown, shown.begin() + most_events, {},
                           [&](EventId id) { return -run.span_of(id).within(window).length(); });
  shown.resize(most_events);
  std::ranges::sort(shown);
  return shown;
}

}  // namespace

Step typical_step(const Run& run, const Phases& phases) {
  const std::vector<Nanoseconds> starts = beats(run);
  Span window = phases.core;
  if (!starts.empty()) {
    window = median_step(starts);
  } else if (!run.any_busy.empty()) {
    window = {run.any_busy.front().start, run.any_busy.back().end};
  }
  const std::vector<EventId> shown = longest_within(run, window);
  const auto row_key = [&](EventId id) {
    return std::tuple(run.ranks[run[id].process].value_or(-1), run[id].is_on_host(), run[id].device,
                      run[id].lane);
  };
  std::map<decltype(row_key(0)), int> rows;
  for (const EventId id : shown) rows[row_key(id)] = 0;

  Step step;
  step.seconds = seconds_of(static_cast<double>(window.length()));
  step.repetitions = std::max<std::int64_t>(std::ssize(starts), 1);
  std::map<std::pair<int, std::int32_t>, int> lanes_seen;
  for (auto& [key, row] : rows) {
    const auto [rank, is_on_host, device, lane] = key;
    const int number = lanes_seen[{rank, is_on_host ? -1 : device}]++;
    row = static_cast<int>(step.rows.size());
    step.rows.push_back(is_on_host ? fmt::format("host thread {}", number)
                                   : fmt::format("device {}, stream {}", device, number));
    if (rank >= 0) step.rows.back().insert(0, fmt::format("rank {}, ", rank));
  }
  for (const EventId id : shown) {
    const Span span = run.span_of(id).within(window);
    step.events.push_back({rows[row_key(id)], kind_of(run[id]), run.name_of(id),
                           seconds_of(static_cast<double>(span.start - window.start)),
                           seconds_of(static_cast<double>(span.length()))});
  }
  return step;
}

}  // namespace pk::diagnose::detail
