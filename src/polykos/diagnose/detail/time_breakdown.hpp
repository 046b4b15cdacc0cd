#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <unordered_map>
#include <vector>

#include <polykos/diagnose/detail/phases.hpp>

namespace pk::diagnose::detail {

template <class T>
struct ByCause : std::array<T, cause_count> {
  T& operator[](Cause cause) { return this->data()[static_cast<int>(cause)]; }
  const T& operator[](Cause cause) const { return this->data()[static_cast<int>(cause)]; }
};

/// The time charged to events of one name, and one of those events.
struct Contributor {
  double time = 0;
  EventId example = no_event;
};

/// One device's nanoseconds. Each is booked once as a state, and to at most one cause.
struct Account {
  double computing = 0;
  double copying = 0;
  double waiting = 0;
  double idle = 0;
  double network = 0;
  ByCause<double> lost{};
  ByCause<double> added_by_tracing{};  ///< A part of `lost`, and of `idle`.
  double tracer_pauses = 0;            ///< Another part of `idle`.
};

struct TimeBreakdown {
  std::vector<Account> accounts;  ///< By device.
  ByCause<std::unordered_map<std::int32_t, Contributor>> contributors;
  /// The part of the imbalance that is waiting for messages, by the process that was late.
  std::map<std::int32_t, double> waited_for;

  void charge(const Run& run, int device, Cause cause, double time, EventId subject) {
    if (time <= 0) return;
    accounts[device].lost[cause] += time;
    Contributor& contributor = contributors[cause][run[subject].name];
    contributor.time += time;
    if (contributor.example == no_event) contributor.example = subject;
  }
};

/// What is to blame for the fixed cost of starting this work.
inline Cause latency_cause(const Run& run, EventId work) {
  if (run[work].in_graph) return Cause::too_little_work;
  return run.contenders[run[work].process] > 0 ? Cause::thread_contention : Cause::launch_bound;
}

void book_busy_time(const Run& run, int device, TimeBreakdown& breakdown);
/// Needs the busy time of every device.
void book_idle_time(const Run& run, const Phases& phases, int device, TimeBreakdown& breakdown);

}  // namespace pk::diagnose::detail
