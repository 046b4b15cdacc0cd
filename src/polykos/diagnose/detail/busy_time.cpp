// What a device loses while it works: needless copies, and kernels that leave most of it empty.
#include <polykos/diagnose/detail/time_breakdown.hpp>

namespace pk::diagnose::detail {
namespace {

/// A kernel as short as this is mostly the cost of starting one.
constexpr Nanoseconds short_kernel = 10 * microsecond;

}  // namespace

void book_busy_time(const Run& run, int device, TimeBreakdown& breakdown) {
  const int multiprocessors = run.trace.devices[device].multiprocessors;
  Account& account = breakdown.accounts[device];
  for (const Segment& segment : run.devices[device].busy) {
    const EventId id = segment.event;
    const Facts& facts = run.facts[id];
    const auto time = static_cast<double>(segment.length());
    const auto charge = [&](Cause cause, double share) {
      breakdown.charge(run, device, cause, share * time, id);
    };
    if (run[id].computes()) {
      account.computing += time;
      // Beside a copy, a shorter kernel would save nothing.
      if (segment.blocks >= static_cast<float>(multiprocessors) || segment.copy != no_event)
        continue;
      const double empty = 1 - static_cast<double>(segment.blocks) / multiprocessors;
      const double turns = std::min<double>(empty, facts.turn_share);
      charge(Cause::default_stream, turns);
      charge(run[id].duration() < short_kernel ? latency_cause(run, id) : Cause::too_little_work,
             empty - turns);
      continue;
    }
    (facts.cause == Cause::network ? account.network : account.copying) += time;
    if (facts.cause) {
      charge(*facts.cause, wasted_share(run, id));
    } else if (run[id].bytes < small_copy_bytes && run[id].duration() < short_kernel) {
      charge(latency_cause(run, id), 1);
    } else {
      charge(Cause::default_stream, std::min(facts.turn_share, 0.5F));
    }
  }
}

}  // namespace pk::diagnose::detail
