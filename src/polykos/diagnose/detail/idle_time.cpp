// Why a device stands still. Each gap is traced back to the thread that queued the work that ends
// it, and cut wherever that thread or the other devices change what they are doing.
#include <tuple>
#include <utility>

#include <polykos/diagnose/detail/time_breakdown.hpp>

namespace pk::diagnose::detail {
namespace {

/// Gaps up to this long lie between any two launches, whatever other devices are doing.
constexpr Nanoseconds usual_gap = 10 * microsecond;
/// A thread that makes no call for this long is doing something other than launching.
constexpr Nanoseconds host_work = 50 * microsecond;
/// A host that reads what came back is taken to manage this many bytes a nanosecond, at least.
constexpr std::int64_t slowest_reading = 2;

class IdleTime {
 public:
  IdleTime(const Run& run, const Phases& phases, int device, TimeBreakdown& breakdown)
      : run_(run),
        phases_(phases),
        device_(device),
        breakdown_(breakdown),
        account_(breakdown.accounts[device]),
        tracing_booked_(run.size()) {}

  void book() {
    Nanoseconds now = run_.whole.start;
    for (const Segment& segment : run_.devices[device_].busy) {
      book_gap({now, segment.start}, segment.event);
      now = segment.end;
    }
    book_gap({now, run_.whole.end}, no_event);
    settle_waiting();
  }

 private:
  void charge(Cause cause, double time, EventId subject) {
    breakdown_.charge(run_, device_, cause, time, subject);
  }
  static double time_of(Span span) { return static_cast<double>(span.length()); }

  void book_gap(Span gap, EventId next) {
    cut(gap, phases_.start_up, [&](Span span, const Span* start_up) {
      if (start_up != nullptr) return;
      account_.idle += time_of(span);
      span = book_late_start(span, gap, next);
      for (const Segment& messages : messages_before(next, span)) {
        book_standstill({span.start, messages.start}, gap, next);
        book_messages(messages, messages.event);
        span.start = messages.end;
      }
      book_standstill(span, gap, next);
    });
  }

  void book_standstill(Span span, Span gap, EventId next) {
    if (next != no_event && gap.length() <= usual_gap) return book_host(span, next);
    cut(span, run_.any_busy, [&](Span piece, const Segment* other) {
      if (other != nullptr) return book_behind(piece, next, awaited_in(*other));
      const auto after = std::ranges::lower_bound(run_.any_busy, piece.end, {}, &Span::start);
      if (after != run_.any_busy.end()) book_host(piece, after->event);
    });
  }

  /// The parts of `span` in which messages kept the thread from queueing `next`.
  Segments messages_before(EventId next, Span span) const {
    Segments found;
    if (next == no_event || run_.trace.message_ends.empty()) return found;
    span.end = std::min(span.end, run_.issue_time(next));
    if (span.is_empty()) return found;
    for (const Segment& doing : reaching(run_.host_of(next), span)) {
      if (run_.facts[doing.event].activity != Activity::messages) continue;
      found.push_back({doing.within(span), doing.event});
    }
    return found;
  }

  /// Until the last partner has come, the fault is that rank's. From then on it is the network's.
  void book_messages(Span span, EventId messages) {
    account_.idle -= time_of(span);
    const Span transfer = span.within(transfer_in(run_, messages));
    book_network(transfer, messages);
    const Span early{span.start, std::min(span.end, transfer.start)};
    if (early.is_empty()) return;
    const Event& partner = run_[run_.facts[messages].awaited];
    cut(early, run_.threads[partner.lane], [&](Span piece, const Segment* doing) {
      const Activity activity = doing != nullptr ? run_.facts[doing->event].activity : Activity{};
      if (activity == Activity::messages) {
        // The partner is itself held up, as when one rank receives from many in turn.
        const Span held = piece.within(transfer_in(run_, doing->event));
        book_network(held, messages);
        piece.end -= held.length();
      }
      account_.waiting += time_of(piece);
      if (activity == Activity::file) return charge(Cause::host_gap, time_of(piece), doing->event);
      charge(Cause::imbalance, time_of(piece), messages);
      waited_for_ranks_ += time_of(piece);
      if (!piece.is_empty()) breakdown_.waited_for[partner.process] += time_of(piece);
    });
  }

  void book_network(Span span, EventId messages) {
    account_.network += time_of(span);
    charge(Cause::network, time_of(span), messages);
  }

  /// Returns the rest of `span`. A late start holds up the late device, and those that are done.
  Span book_late_start(Span span, Span gap, EventId next) {
    for (const LateStart& late : phases_.late_starts) {
      const Span held = span.within(late);
      const bool is_done = next == no_event || gap.end >= late.end;
      if (held.is_empty() || (run_[late.kernel].device != device_ && !is_done)) continue;
      charge(Cause::late_start, time_of(held), late.kernel);
      // What comes before is the usual wait for a first kernel.
      span.start = held.end;
    }
    return span;
  }

  /// Cuts `span` by what the thread behind `work` did. Once the work is queued, that is nothing.
  template <class Host, class Queued>
  void follow_host(Span span, EventId work, const Host& host, const Queued& queued) {
    const EventId call = run_.facts[work].issuer;
    const Nanoseconds ready =
        call == no_event ? span.end : std::clamp(run_[call].end, span.start, span.end);
    cut({span.start, ready}, run_.host_of(work), host);
    if (ready < span.end) queued(Span{ready, span.end});
  }

  /// A staged copy is more likely what a device waits for than the kernels beside it are.
  EventId awaited_in(const Segment& others) const {
    const bool stages =
        others.copy != no_event && run_.facts[others.copy].cause == Cause::host_staged_exchange;
    return stages ? others.copy : others.event;
  }

  /// Another device is busy with `other`.
  void book_behind(Span span, EventId next, EventId other) {
    const auto wait = [&](Span piece, bool in_blocking_copy = false) {
      account_.idle -= time_of(piece);
      account_.waiting += time_of(piece);
      if (const std::optional<Cause> cause = run_.facts[other].cause) {
        charge(*cause, wasted_share(run_, other) * time_of(piece), other);
      } else if (run_[other].computes() || in_blocking_copy) {
        behind_.add(time_of(piece), other);
      }
    };
    if (next == no_event) return wait(span);
    const auto host = [&](Span piece, const Segment* doing) {
      if (doing != nullptr && blocks(run_.facts[doing->event].activity)) {
        wait(piece, run_.facts[doing->event].activity == Activity::copy);
      } else if (doing == nullptr && run_[other].computes() && is_host_work(piece, next)) {
        unexplained_.add(time_of(piece), next);
      } else {
        book_activity(piece, doing, next, latency_cause(run_, next));
      }
    };
    cut(span, run_.devices[device_].waits, [&](Span part, const Span* recorded_wait) {
      recorded_wait != nullptr ? wait(part) : follow_host(part, next, host, wait);
    });
  }

  /// Only the host, or the cost of a launch, keeps `next` from starting.
  void book_host(Span span, EventId next) {
    if (span.is_empty()) return;
    const auto after = std::ranges::upper_bound(run_.any_busy, span.start, {}, &Span::end);
    const EventId last = after == run_.any_busy.begin() ? no_event : std::prev(after)->event;
    const Cause latency = cause_of_pause(span, last, next);
    const bool follows_readback =
        last != no_event && run_.facts[last].cause == Cause::bulk_readback;
    Nanoseconds reading = follows_readback ? run_[last].bytes / slowest_reading : 0;
    const auto host = [&](Span piece, const Segment* doing) {
      if (doing == nullptr && reading > 0) {
        const Nanoseconds spent = std::min(reading, piece.length());
        charge(Cause::bulk_readback, static_cast<double>(spent), last);
        reading -= spent;
        piece.start += spent;
      }
      if (!piece.is_empty()) book_activity(piece, doing, next, latency);
    };
    follow_host(span, next, host, [&](Span queued) {
      if (queued.length() < host_work) return book_latency(queued, latency, next, next);
      charge(Cause::host_gap, time_of(queued), next);
    });
  }

  Cause cause_of_pause(Span span, EventId last, EventId next) const {
    for (const EventId work : {last, next}) {
      if (work == no_event) continue;
      const std::optional<Cause> cause = run_.facts[work].cause;
      if (cause == Cause::host_staged_exchange || cause == Cause::network) return *cause;
    }
    const Span until_issued{span.start - 1, std::min(span.end, run_.issue_time(next))};
    for (const Segment& doing : reaching(run_.host_of(next), until_issued)) {
      if (run_.facts[doing.event].activity == Activity::device_wait) return Cause::device_wide_sync;
    }
    return latency_cause(run_, next);
  }

  /// Whether the thread's whole silence around `piece` is long.
  bool is_host_work(Span piece, EventId next) const {
    const Segments& host = run_.host_of(next);
    const auto after = std::ranges::lower_bound(host, piece.end, {}, &Span::start);
    const Nanoseconds start = after == host.begin() ? piece.start : std::prev(after)->end;
    const Nanoseconds end = after == host.end() ? piece.end : after->start;
    return (run_.facts[next].issuer == no_event ? piece.length() : end - start) >= host_work;
  }

  void book_activity(Span piece, const Segment* doing, EventId next, Cause latency) {
    if (doing == nullptr) {
      if (is_host_work(piece, next)) return charge(Cause::host_gap, time_of(piece), next);
      return book_latency(piece, latency, next, next);
    }
    const Facts& facts = run_.facts[doing->event];
    if (facts.cause) return charge(*facts.cause, time_of(piece), doing->event);
    switch (facts.activity) {
      case Activity::file:
        return charge(Cause::host_gap, time_of(piece), doing->event);
      case Activity::allocation:
      case Activity::release:
        if (!phases_.allocates_in_loop) return;
        return charge(Cause::allocation_in_loop, time_of(piece), doing->event);
      case Activity::messages:
        return book_messages(piece, doing->event);
      case Activity::set_up:
        return;
      case Activity::tracing:
        account_.tracer_pauses += time_of(piece);
        return;
      default:
        return book_latency(piece, latency, next, doing->event);
    }
  }

  /// This is the time that tracing lengthens, by a fixed cost for the call that queued `next`.
  void book_latency(Span piece, Cause cause, EventId next, EventId subject) {
    if (const EventId call = run_.facts[next].issuer; call != no_event) {
      const Trace& trace = run_.trace;
      const TracingCost each = run_[next].is_labelled ? trace.labelled_cost : trace.plain_cost;
      const Nanoseconds cost = each.call + run_.facts[call].nodes * each.node;
      const Nanoseconds added =
          std::clamp<Nanoseconds>(cost - tracing_booked_[call], 0, piece.length());
      tracing_booked_[call] += added;
      account_.added_by_tracing[cause] += static_cast<double>(added);
    }
    charge(cause, time_of(piece), subject);
  }

  /// Waiting for others' kernels is put down to their late start first, then to their larger share
  /// of the work. What is left means that the devices took turns.
  void settle_waiting() {
    double head_start = 0;
    EventId latest = no_event;
    for (const LateStart& late : phases_.late_starts) {
      head_start = 0;
      latest = late.kernel;
      for (const Segment& busy : reaching(run_.devices[device_].busy, late)) {
        if (run_[busy.event].computes()) head_start += time_of(busy.within(late));
      }
    }
    charge(Cause::late_start, behind_.take(head_start), latest);
    const double most = std::ranges::max(breakdown_.accounts, {}, &Account::computing).computing;
    const double lighter = std::max(most - account_.computing - waited_for_ranks_, 0.0);
    const double waited = behind_.take(lighter);
    // A thread may also wait for a busier device at a barrier, which no trace shows.
    const double at_barrier = unexplained_.take(lighter - waited);
    account_.idle -= at_barrier;
    account_.waiting += at_barrier;
    charge(Cause::imbalance, waited, behind_.subject);
    charge(Cause::imbalance, at_barrier, unexplained_.subject);
    charge(Cause::serialized_devices, behind_.time, behind_.subject);
    charge(Cause::host_gap, unexplained_.time, unexplained_.subject);
  }

  /// Time whose cause is only known at the end, and the subject of its longest piece.
  struct Pool {
    double time = 0;
    double longest = 0;
    EventId subject = no_event;

    void add(double more, EventId about) {
      time += more;
      if (more > longest) std::tie(longest, subject) = std::pair(more, about);
    }
    double take(double most) {
      const double taken = std::min(time, most);
      time -= taken;
      return taken;
    }
  };

  const Run& run_;
  const Phases& phases_;
  int device_;
  TimeBreakdown& breakdown_;
  Account& account_;
  Pool behind_;
  Pool unexplained_;
  double waited_for_ranks_ = 0;
  std::vector<Nanoseconds> tracing_booked_;  ///< By call.
};

}  // namespace

void book_idle_time(const Run& run, const Phases& phases, int device, TimeBreakdown& breakdown) {
  IdleTime(run, phases, device, breakdown).book();
}

}  // namespace pk::diagnose::detail
