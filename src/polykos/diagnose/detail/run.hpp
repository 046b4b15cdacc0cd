#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <polykos/diagnose/detail/spans.hpp>
#include <polykos/diagnose/explanation.hpp>
#include <polykos/diagnose/trace.hpp>

namespace pk::diagnose::detail {

/// An index into the events.
using EventId = std::int32_t;
inline constexpr EventId no_event = -1;

/// Below this size, a copy costs its latency whatever memory it uses.
inline constexpr std::int64_t small_copy_bytes = 64 << 10;

/// What a host thread is doing.
enum class Activity : std::uint8_t {
  dispatch,  ///< A launch, or any other short call.
  copy,
  wait,
  device_wait,  ///< For the whole device.
  allocation,   ///< Making memory, streams, events or graphs.
  release,      ///< Freeing memory, streams or executable graphs.
  begin_capture,
  end_capture,
  set_up,
  file,
  tracing,
  messages,
};

/// Whether a thread that does this may be waiting for a device.
inline bool blocks(Activity activity) {
  return activity == Activity::wait || activity == Activity::device_wait ||
         activity == Activity::copy;
}

inline bool allocates(Activity activity) {
  return activity == Activity::allocation || activity == Activity::release;
}

/// A time in which one event stands for a device, for all devices, or for a host thread.
struct Segment : Span {
  EventId event = no_event;
  float blocks = 0;         ///< Of all the kernels that are running.
  EventId copy = no_event;  ///< The one that would stand for it if no kernel ran.
};
using Segments = std::vector<Segment>;

/// What has been worked out about one event.
struct Facts {
  EventId issuer = no_event;   ///< The call that queued this work.
  EventId awaited = no_event;  ///< Of messages: those of the last partner to come, if it was late.
  std::int32_t nodes = 0;      ///< Of the graph that this call launched.
  float turn_share = 0;        ///< The share of this work that others could overlap.
  Activity activity{};         ///< Of a host event.
  std::optional<Cause> cause;  ///< What is wrong with a copy, or with the call that made it.
};

struct DeviceRun {
  std::vector<EventId> work;  ///< By start.
  Segments busy;              ///< Kernels take precedence over copies.
  Spans waits;
};

/// A trace with the indexes that the rules need.
struct Run {
  /// Sorts the events, and drops the devices that did nothing.
  explicit Run(Trace from);

  const Event& operator[](EventId id) const { return trace.events[id]; }
  EventId size() const { return static_cast<EventId>(trace.events.size()); }
  const std::string& name_of(EventId id) const { return trace.names[trace.events[id].name]; }
  Span span_of(EventId id) const { return {trace.events[id].start, trace.events[id].end}; }

  /// When the host began to queue this work.
  Nanoseconds issue_time(EventId work) const;
  /// The thread that queued it; if that is not known, the process's first thread, or -1.
  std::int32_t thread_of(EventId work) const;
  /// What that thread did, with nested events taking precedence over those around them.
  const Segments& host_of(EventId work) const;

  Trace trace;
  Span whole;
  std::vector<Facts> facts;
  std::vector<DeviceRun> devices;
  Segments any_busy;
  std::vector<Segments> threads;           ///< By lane.
  std::vector<std::int32_t> first_thread;  ///< By process.
  std::vector<std::optional<int>> ranks;   ///< By process, as far as its devices tell.
  /// By process: how many threads queue work, if they are mostly in each other's way, else 0.
  std::vector<int> contenders;
  /// Bytes a nanosecond of the large copies to and from pinned memory, if there were any.
  std::optional<double> pinned_rate;
};

/// These fill in a Run, in this order.
void study_calls(Run& run);
void study_copies(Run& run);
void study_default_stream(Run& run);
void study_messages(Run& run);

/// The part of a `messages` event in which all its partners had come.
Span transfer_in(const Run& run, EventId messages);

/// The share of a copy's time that the fix for its cause would save.
double wasted_share(const Run& run, EventId copy);

}  // namespace pk::diagnose::detail
