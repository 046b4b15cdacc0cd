#include <fmt/format.h>

#include <numeric>
#include <utility>

#include <polykos/diagnose/detail/findings.hpp>
#include <polykos/diagnose/explain.hpp>

namespace pk::diagnose {
namespace {

using namespace detail;

/// Smaller findings are left out.
constexpr double least_share = 0.01;
/// A run with no larger finding is called healthy.
constexpr double notable_share = 0.1;

double tracing_in(const Account& account) {
  const ByCause<double>& added = account.added_by_tracing;
  return std::accumulate(added.begin(), added.end(), account.tracer_pauses);
}

/// Takes out of every account what tracing added to the run, and returns that. It is what the
/// least delayed device felt, since the others would have had to wait for that one anyway.
double remove_tracing(TimeBreakdown& breakdown) {
  const double added = tracing_in(*std::ranges::min_element(breakdown.accounts, {}, tracing_in));
  if (added == 0) return 0;
  for (Account& account : breakdown.accounts) {
    const double share = added / tracing_in(account);
    for (int index = 0; index < cause_count; ++index) {
      const auto cause = static_cast<Cause>(index);
      account.lost[cause] -= share * account.added_by_tracing[cause];
    }
    account.idle -= added;
  }
  return added;
}

Factors factors_of(const std::vector<DeviceTime>& devices, double seconds) {
  double mean_computing = 0;
  double most_computing = 0;
  double most_busy = 0;
  for (const DeviceTime& device : devices) {
    mean_computing += device.computing / static_cast<double>(devices.size());
    most_computing = std::max(most_computing, device.computing);
    most_busy = std::max(most_busy, device.computing + device.copying + device.network);
  }
  const auto ratio = [](double part, double whole) {
    return whole > 0 ? std::min(part / whole, 1.0) : 1;
  };
  return {ratio(mean_computing, seconds), ratio(mean_computing, most_computing),
          ratio(most_computing, most_busy), ratio(most_busy, seconds)};
}

std::vector<Finding> findings_of(const Run& run, const Phases& phases,
                                 const TimeBreakdown& breakdown, const Explanation& totals) {
  std::vector<Finding> findings;
  const auto add = [&](Cause cause, double seconds, double of) {
    if (seconds <= 0 || seconds < least_share * of) return;
    findings.push_back(describe(cause, run, phases, breakdown));
    findings.back().seconds_lost = seconds;
    findings.back().share = seconds / of;
  };
  for (int index = 0; index < cause_count; ++index) {
    const auto cause = static_cast<Cause>(index);
    double lost = 0;
    for (const Account& account : breakdown.accounts) lost += account.lost[cause];
    add(cause, seconds_of(lost) / static_cast<double>(breakdown.accounts.size()), totals.seconds);
  }
  std::ranges::stable_sort(findings, std::greater{}, &Finding::seconds_lost);
  add(Cause::start_up, totals.start_up_seconds, totals.start_up_seconds + totals.seconds);
  return findings;
}

std::string verdict_on(const Explanation& explanation) {
  if (!explanation.times_are_real) {
    return "The devices were simulated, so the times mean nothing and there are no findings.";
  }
  const std::string seconds = duration_text(explanation.seconds);
  for (const Finding& finding : explanation.findings) {
    if (finding.cause == Cause::start_up || finding.share < notable_share) break;
    return fmt::format("{:.0f}% of the run's {}, start-up aside, is lost to {} ({}).",
                       100 * finding.share, seconds, remedy_for(finding.cause).in_words,
                       cause_name(finding.cause));
  }
  return fmt::format(
      "No cause costs a tenth of the run's {}, start-up aside; kernels run for {:.0f}% of it.",
      seconds, 100 * explanation.factors.parallel);
}

std::vector<std::string> notes_on(const Trace& trace, const Explanation& explanation) {
  std::vector<std::string> notes;
  const bool is_polykos = std::ranges::any_of(trace.events, &Event::is_labelled);
  const TracingCost cost = is_polykos ? trace.labelled_cost : trace.plain_cost;
  if (explanation.times_are_real && cost.call > 0) {
    notes.push_back(fmt::format(
        "Tracing slows a launch-bound program, so the figures are corrected: an estimated {} is "
        "left out, at {} for each launch that a device waited for, plus the tracer's own pauses.",
        duration_text(explanation.tracing_seconds),
        duration_text(seconds_of(static_cast<double>(cost.call)))));
  }
  if (trace.dropped_events > 0) {
    notes.push_back(fmt::format("The tracer dropped {} events, whose time looks idle here.",
                                trace.dropped_events));
  }
  if (!trace.is_complete) {
    notes.emplace_back(
        "A process ended without closing its trace, so its last events are missing.");
  }
  if (trace.processes > 1) {
    notes.push_back(fmt::format(
        "{} processes are taken together{}.", trace.processes,
        trace.has_one_clock ? "" : ", and those of different hosts as if they had begun at once"));
  }
  if (trace.missing_ranks > 0) {
    notes.push_back(fmt::format(
        "No trace came from {} of the job's ranks, so waiting for them counts as network time.",
        trace.missing_ranks));
  }
  if (trace.clock_error > 0) {
    notes.push_back(
        fmt::format("The machines' clocks were set against rank 0's at the start, to within {}.",
                    duration_text(seconds_of(static_cast<double>(trace.clock_error)))));
  }
  if (trace.do_ranks_share_a_gpu()) {
    notes.emplace_back(
        "Ranks share a GPU and take turns on it, so a kernel's time, or a wait for a slower rank, "
        "may hold another rank's turn.");
  }
  return notes;
}

}  // namespace

Explanation explain(Trace trace) {
  const Run run(std::move(trace));
  const Phases phases = find_phases(run);
  const int devices = static_cast<int>(run.devices.size());
  TimeBreakdown breakdown;
  breakdown.accounts.resize(devices);
  for (int device = 0; device < devices; ++device) book_busy_time(run, device, breakdown);
  for (int device = 0; device < devices; ++device) book_idle_time(run, phases, device, breakdown);
  const double tracing = remove_tracing(breakdown);
  const Nanoseconds start_up = length_of(phases.start_up);

  Explanation result;
  result.program = run.trace.program;
  result.seconds = seconds_of(static_cast<double>(run.whole.length() - start_up) - tracing);
  result.start_up_seconds = seconds_of(static_cast<double>(start_up));
  result.tracing_seconds = seconds_of(tracing);
  for (int index = 0; index < devices; ++index) {
    const TracedDevice& device = run.trace.devices[index];
    const Account& account = breakdown.accounts[index];
    result.devices.push_back({device.name, device.kind, seconds_of(account.computing),
                              seconds_of(account.copying), seconds_of(account.waiting),
                              seconds_of(account.idle), seconds_of(account.network), device.rank});
    if (device.kind == "simulated") result.times_are_real = false;
  }
  result.factors = factors_of(result.devices, result.seconds);
  if (result.times_are_real) result.findings = findings_of(run, phases, breakdown, result);
  result.step = typical_step(run, phases);
  result.verdict = verdict_on(result);
  result.notes = notes_on(run.trace, result);
  return result;
}

}  // namespace pk::diagnose
