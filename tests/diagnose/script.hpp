#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include <polykos/diagnose/explain.hpp>

namespace pk::test {

/// Builds a trace by hand. Times are in microseconds, and devices have 100 multiprocessors.
class Script {
 public:
  using Event = diagnose::Event;
  using Kind = diagnose::EventKind;

  struct Place {
    int device = 0;
    int stream = 0;
    int thread = 0;
  };
  /// When the host makes the call, and when the device does the work.
  struct Times {
    double call;
    double call_end;
    double start;
    double end;
  };

  explicit Script(int devices) { trace.devices.assign(devices, {"Test GPU", "gpu", 100}); }

  Event& host(const std::string& name, double start, double end, int thread = 0,
              Kind kind = Kind::call) {
    return add(kind, name, start, end, thread);
  }

  Event& kernel(const std::string& name, Place place, Times times, float blocks = 1000) {
    Event& event = work(Kind::kernel, name, "cudaLaunchKernel", place, times);
    event.blocks = blocks;
    return event;
  }

  /// Launched just in time.
  Event& kernel(const std::string& name, Place place, double start, double end) {
    return kernel(name, place, {start - 1, start, start, end});
  }

  /// The call lasts as long as the copy.
  Event& copy(diagnose::Direction direction, Place place, double start, double end,
              std::int64_t bytes, std::uint64_t address = 0) {
    Event& event = work(Kind::copy, "copy", "cudaMemcpy", place, {start, end, start, end});
    event.direction = direction;
    event.bytes = bytes;
    event.host_address = address;
    return event;
  }

  /// The numbers are those of the messages.
  Event& messages(int thread, double start, double end, const std::vector<int>& sent,
                  const std::vector<int>& received) {
    ++correlation_;
    for (const bool is_sent : {true, false}) {
      for (const std::uint64_t number : is_sent ? sent : received) {
        trace.message_ends.push_back({correlation_, number, is_sent});
      }
    }
    Event& event = host("messages", start, end, thread, Kind::messages);
    event.correlation = correlation_;
    return event;
  }

  /// Makes rank r of device r and thread r. Call it last.
  void make_ranks() {
    trace.processes = static_cast<int>(trace.devices.size());
    for (int rank = 0; rank < trace.processes; ++rank) trace.devices[rank].rank = rank;
    for (Event& event : trace.events) {
      event.process = event.is_on_host() ? event.lane % trace.processes : event.device;
    }
  }

  diagnose::Explanation explain() const { return diagnose::explain(trace); }

  diagnose::Trace trace;

 private:
  Event& add(Kind kind, const std::string& name, double start, double end, int lane) {
    if (std::ranges::count(trace.names, name) == 0) trace.names.push_back(name);
    Event event;
    event.kind = kind;
    event.name = static_cast<int>(std::ranges::find(trace.names, name) - trace.names.begin());
    event.start = std::llround(start * 1e3);
    event.end = std::llround(end * 1e3);
    event.lane = lane;
    return trace.events.emplace_back(event);
  }

  Event& work(Kind kind, const std::string& name, const std::string& call, Place place,
              Times times) {
    host(call, times.call, times.call_end, place.thread).correlation = ++correlation_;
    Event& event = add(kind, name, times.start, times.end, 100 * (place.device + 1) + place.stream);
    event.device = place.device;
    event.correlation = correlation_;
    return event;
  }

  std::uint64_t correlation_ = 0;
};

}  // namespace pk::test
