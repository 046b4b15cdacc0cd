// The evidence for each cause.
#include <fmt/format.h>

#include <tuple>

#include <polykos/diagnose/detail/findings.hpp>
#include <polykos/support/text.hpp>

namespace pk::diagnose {

std::string duration_text(double seconds) {
  if (seconds >= 999.5) return fmt::format("{:.0f} s", seconds);
  if (seconds >= 0.9995 || seconds == 0) return fmt::format("{:.3g} s", seconds);
  if (seconds >= 0.9995e-3) return fmt::format("{:.3g} ms", seconds * 1e3);
  return fmt::format("{:.3g} us", seconds * 1e6);
}

namespace detail {
namespace {

using pk::detail::format_bytes;

std::string time_text(double nanoseconds) { return duration_text(seconds_of(nanoseconds)); }

std::string counted(std::int64_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", count, count == 1 ? one : many);
}

/// Template arguments can make a kernel's name thousands of characters long.
std::string quoted(const std::string& name) {
  std::size_t length = 120;
  if (name.size() <= length) return fmt::format("'{}'", name);
  while (length > 0 && (name[length] & 0xC0) == 0x80) --length;  // Not inside a UTF-8 character.
  return fmt::format("'{}...'", name.substr(0, length));
}

struct Tally {
  std::int64_t count = 0;
  std::int64_t bytes = 0;
  double time = 0;
  EventId longest = no_event;

  double mean() const { return time / static_cast<double>(std::max<std::int64_t>(count, 1)); }
};

template <class Test>
Tally tally(const Run& run, const Test& includes) {
  constexpr std::int64_t most_bytes = std::int64_t{1} << 62;
  Tally sum;
  for (EventId id = 0; id < run.size(); ++id) {
    if (!includes(id)) continue;
    ++sum.count;
    sum.bytes = std::min(sum.bytes + run[id].bytes, most_bytes);
    sum.time += static_cast<double>(run[id].duration());
    if (sum.longest == no_event || run[id].duration() > run[sum.longest].duration()) {
      sum.longest = id;
    }
  }
  return sum;
}

/// The one charged with the most time, of those on the preferred side if there are any.
const Contributor& main_contributor(const Run& run, const TimeBreakdown& breakdown, Cause cause,
                                    std::optional<bool> prefers_host = {}) {
  const auto rank = [&](const auto& entry) {
    const auto& [name, contributor] = entry;
    return std::tuple(prefers_host == run[contributor.example].is_on_host(), contributor.time,
                      name);
  };
  return std::ranges::max_element(breakdown.contributors[cause], {}, rank)->second;
}

class FindingWriter {
 public:
  FindingWriter(Cause cause, const Run& run, const Phases& phases, const TimeBreakdown& breakdown)
      : cause_(cause), run_(run), phases_(phases), breakdown_(breakdown) {}

  Finding write() {
    const std::string evidence = cause_ == Cause::start_up
                                     ? start_up()
                                     : on(main_contributor(run_, breakdown_, cause_).example);
    Finding finding;
    finding.cause = cause_;
    finding.evidence = evidence;
    if (cited_.longest != no_event) finding.subject = run_.name_of(cited_.longest);
    finding.count = cited_.count;
    finding.bytes = cited_.bytes;
    finding.cuda_fix = remedy_for(cause_).in_cuda;
    finding.polykos_fix = remedy_for(cause_).in_polykos;
    return finding;
  }

 private:
  std::string on(EventId contributor) {
    switch (cause_) {
      case Cause::host_staged_exchange:
        return copies("Data goes down to the host and up again to another device or stream");
      case Cause::pageable_copy:
        return copies("The host memory is pageable");
      case Cause::bulk_readback:
        return copies("Far more comes back than was sent");
      case Cause::device_wide_sync:
        cite_calls(Activity::device_wait);
        return fmt::format("{} is called {}, and the device runs dry before the next launch.",
                           subject(), counted(cited_.count, "time", "times"));
      case Cause::default_stream:
        return fmt::format(
            "{}, and takes turns with other threads' or streams' work because of "
            "the default stream.",
            habit(contributor));
      case Cause::launch_bound:
      case Cause::thread_contention:
        return launches();
      case Cause::host_gap:
        return host_gap(contributor);
      case Cause::allocation_in_loop:
        return fmt::format("{}, with no work queued.", habit(contributor));
      case Cause::late_start:
        return late_start();
      case Cause::imbalance:
        return imbalance(contributor);
      case Cause::network:
        return network();
      case Cause::serialized_devices:
        return fmt::format("{}, while other devices with as much to do wait for it.",
                           habit(contributor));
      default:
        return too_little_work(main_contributor(run_, breakdown_, cause_, false).example);
    }
  }

  std::string subject() const { return quoted(run_.name_of(cited_.longest)); }

  void cite_calls(Activity activity) {
    cited_ = tally(run_, [&](EventId id) {
      return run_[id].kind == EventKind::call && run_.facts[id].activity == activity;
    });
  }

  /// Such as "'relax' runs 500 times, for 262 us on average".
  std::string habit(EventId example) {
    cited_ = tally(run_, [&](EventId id) {
      return run_[id].name == run_[example].name && run_[id].kind == run_[example].kind;
    });
    return fmt::format("{} {} {}, for {} on average{}", subject(),
                       run_[example].kind == EventKind::call ? "is called" : "runs",
                       counted(cited_.count, "time", "times"), time_text(cited_.mean()),
                       cited_.bytes > 0 ? " and " + format_bytes(cited_.bytes) + " in all" : "");
  }

  std::string copies(std::string_view fault) {
    cited_ = tally(run_, [&](EventId id) {
      return run_[id].kind == EventKind::copy && run_.facts[id].cause == cause_;
    });
    const EventId call = run_.facts[cited_.longest].issuer;
    return fmt::format("{}: {}, {} in all, at {:.3g} GB/s. The longest is {}{}.", fault,
                       counted(cited_.count, "copy", "copies"), format_bytes(cited_.bytes),
                       static_cast<double>(cited_.bytes) / std::max(cited_.time, 1.0), subject(),
                       call == no_event ? "" : ", from " + run_.name_of(call));
  }

  std::string launches() {
    const Tally work = tally(run_, [&](EventId id) { return run_[id].is_device_work(); });
    const EventId call = main_contributor(run_, breakdown_, cause_, true).example;
    const EventId delayed = main_contributor(run_, breakdown_, cause_, false).example;
    const int threads = run_.contenders[run_[call].process];
    std::string text = fmt::format(
        "{} {} kernels and copies that last {} on average. ",
        threads > 0 ? fmt::format("{} threads compete to queue", threads) : "The host queues",
        work.count, time_text(work.mean()));
    if (call != delayed) text += habit(call) + "; ";
    return text + habit(delayed) + ".";
  }

  std::string host_gap(EventId contributor) {
    if (run_[contributor].kind == EventKind::file) {
      return fmt::format("The devices wait for a file: {}.", habit(contributor));
    }
    const double time = breakdown_.contributors[cause_].at(run_[contributor].name).time;
    const std::string text = habit(contributor);
    return fmt::format("{}, and the device waits {} for host code to get to it.", text,
                       time_text(time / static_cast<double>(run_.devices.size())));
  }

  std::string late_start() {
    const LateStart& late = *std::ranges::max_element(phases_.late_starts, {}, &Span::length);
    cited_ = {.count = std::ssize(phases_.late_starts), .longest = late.kernel};
    const EventId call = run_.facts[late.kernel].issuer;
    const bool was_on_time = call != no_event && run_[call].start < late.start + late.length() / 2;
    return fmt::format("{} starts {} late on {}{}.", subject(),
                       time_text(static_cast<double>(late.length())),
                       run_.devices.size() > 1 ? fmt::format("device {}", run_[late.kernel].device)
                                               : "one of the streams that run it",
                       call == no_event ? ""
                       : was_on_time    ? ", although the host launched it in time"
                                        : ", because the host launched it late");
  }

  std::string imbalance(EventId contributor) {
    const std::vector<Account>& accounts = breakdown_.accounts;
    const auto [least, most] = std::ranges::minmax_element(accounts, {}, &Account::computing);
    const bool is_of_ranks = run_[contributor].kind == EventKind::messages;
    return fmt::format("Device {} computes for {} and device {} for {}; {}.",
                       most - accounts.begin(), time_text(most->computing),
                       least - accounts.begin(), time_text(least->computing),
                       is_of_ranks ? slower_rank() : habit(contributor));
  }

  std::string slower_rank() {
    const auto [process, time] = *std::ranges::max_element(
        breakdown_.waited_for, {}, [](const auto& entry) { return entry.second; });
    cited_ = tally(run_, [&, late = process](EventId id) {
      return run_.facts[id].awaited != no_event && run_[run_.facts[id].awaited].process == late;
    });
    const std::optional<int> rank = run_.ranks[process];
    const std::string name = rank ? fmt::format("rank {}", *rank) : "a rank with no device work";
    return fmt::format("{} comes last to {} of messages, and the others' devices wait {} in all",
                       name, counted(cited_.count, "exchange", "exchanges"), time_text(time));
  }

  std::string network() {
    const Tally staging = tally(run_, [&](EventId id) { return run_[id].is_for_mpi; });
    cited_ = tally(run_, [&](EventId id) { return run_[id].kind == EventKind::messages; });
    double transfers = 0;
    for (EventId id = 0; id < run_.size(); ++id) {
      if (run_[id].kind != EventKind::messages) continue;
      transfers += static_cast<double>(transfer_in(run_, id).length());
    }
    std::string text = fmt::format(
        "The ranks send {} in {}, which last {} on average once all partners have come.",
        format_bytes(cited_.bytes), counted(cited_.count, "exchange", "exchanges"),
        time_text(transfers / static_cast<double>(std::max<std::int64_t>(cited_.count, 1))));
    if (staging.count == 0) return text;
    return fmt::format("{} Staging them in host memory adds {} of {} on average.", text,
                       counted(staging.count, "copy", "copies"), time_text(staging.mean()));
  }

  std::string too_little_work(EventId contributor) {
    const Event& event = run_[contributor];
    const std::string text = habit(contributor);
    const int multiprocessors =
        event.is_on_host() ? 0 : run_.trace.devices[event.device].multiprocessors;
    if (event.blocks == 0 || event.blocks >= static_cast<float>(multiprocessors)) {
      return text + ", which is too short to hide the gaps in its graph.";
    }
    return fmt::format("{}, with {} for {} multiprocessors.", text,
                       counted(static_cast<std::int64_t>(event.blocks), "block", "blocks"),
                       multiprocessors);
  }

  std::string start_up() {
    cited_ = tally(run_, [&](EventId id) {
      const Activity activity = run_.facts[id].activity;
      return run_[id].is_on_host() && (activity == Activity::set_up || allocates(activity));
    });
    cited_.bytes = 0;
    double before = 0;
    double after = 0;
    for (const Span& span : phases_.start_up) {
      (span.start < phases_.core.end ? before : after) += static_cast<double>(span.length());
    }
    std::string text =
        fmt::format("No device works for {} of setting up, and {} after the last kernel.",
                    time_text(before), time_text(after));
    if (cited_.longest == no_event) return text;
    return fmt::format("{} The longest call is {}, at {}.", text, subject(),
                       time_text(static_cast<double>(run_[cited_.longest].duration())));
  }

  Cause cause_;
  const Run& run_;
  const Phases& phases_;
  const TimeBreakdown& breakdown_;
  Tally cited_;
};

}  // namespace

Finding describe(Cause cause, const Run& run, const Phases& phases,
                 const TimeBreakdown& breakdown) {
  return FindingWriter(cause, run, phases, breakdown).write();
}

}  // namespace detail
}  // namespace pk::diagnose
