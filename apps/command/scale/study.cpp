#include "command/scale/study.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace pk::command {
namespace {

using diagnose::Cause;
using diagnose::Explanation;
using diagnose::Finding;

constexpr double good_efficiency = 0.95;

double lost_to(const Explanation& explanation, Cause cause) {
  const auto found = std::ranges::find(explanation.findings, cause, &Finding::cause);
  return found == explanation.findings.end() ? 0 : found->seconds_lost;
}

// Averaged over the devices, as the findings are. What one of them already counts is left out.
double useful_seconds(const Explanation& explanation) {
  double total = 0;
  for (const diagnose::DeviceTime& device : explanation.devices) total += device.computing;
  const auto devices = static_cast<double>(std::max<std::size_t>(explanation.devices.size(), 1));
  return std::max(0.0, total / devices - lost_to(explanation, Cause::too_little_work));
}

// A trace also holds what a program leaves out of its own time, such as reading its input.
double timed_share_of_losses(const Explanation& explanation, double timed_seconds) {
  const double useful = useful_seconds(explanation);
  if (explanation.seconds <= useful) return 1;
  return std::clamp((timed_seconds - useful) / (explanation.seconds - useful), 0.0, 1.0);
}

// The other way round, a program's own time may hold what the trace counts as start-up.
double timed_start_up(const Explanation& explanation, double timed_seconds) {
  return std::clamp(timed_seconds - explanation.seconds, 0.0,
                    std::max(0.0, lost_to(explanation, Cause::start_up)));
}

Loss slow_start(double seconds) {
  return {std::string(cause_name(Cause::start_up)),
          fmt::format("About {} of the time is start-up, which more devices do not shorten.",
                      duration_text(seconds)),
          "Give it more work. In a program of your own, report the seconds after a first step."};
}

Loss shared_gpu() {
  return {"shared-gpu", "Ranks take turns on a GPU, so more ranks bring no more hardware.",
          "Give each rank a GPU of its own. Until then, only the digests say anything."};
}

Loss slower_kernels(const Explanation& explanation, double ideal_seconds) {
  const bool on_slices = !explanation.devices.empty() && explanation.devices[0].kind == "slice";
  return {"slower-kernels",
          fmt::format("Each device computes for {}, where an ideal split would take {}.",
                      duration_text(useful_seconds(explanation)), duration_text(ideal_seconds)),
          on_slices ? "Give each device more work. Slices also share one GPU's memory bandwidth, "
                      "so work that it limits gains only from more GPUs."
                    : "Give each device more work, and look for work that every device repeats."};
}

}  // namespace

std::string Trial::text() const {
  return ranks ? fmt::format("{} rank{}", *ranks, *ranks == 1 ? "" : "s") : devices_text(devices);
}

double Trial::median() const {
  std::vector<double> sorted = seconds;
  std::ranges::sort(sorted);
  return (sorted[(sorted.size() - 1) / 2] + sorted[sorted.size() / 2]) / 2;
}

double Study::ideal_speedup(const Trial& trial) const {
  return static_cast<double>(trial.devices) / trials.front().devices;
}

std::optional<double> Study::speedup(const Trial& trial) const {
  if (is_simulated || trial.median() <= 0 || trials.front().median() <= 0) return {};
  return trials.front().median() / trial.median() * (is_weak ? ideal_speedup(trial) : 1);
}

std::optional<double> Study::efficiency(const Trial& trial) const {
  const std::optional<double> reached = speedup(trial);
  return reached ? std::optional(*reached / ideal_speedup(trial)) : std::nullopt;
}

// The largest finding need not be the one that spoils scaling. That is the one furthest above what
// it would cost if it had shrunk with each device's share of the work.
std::optional<Loss> Study::main_loss(const Trial& trial) const {
  const Trial& first = trials.front();
  if (efficiency(trial).value_or(1) >= good_efficiency) return {};
  if (trial.do_ranks_share_a_gpu) return shared_gpu();
  if (!trial.explanation || !first.explanation) return {};
  const Explanation& before = *first.explanation;
  const Explanation& now = *trial.explanation;
  const double share = is_weak ? 1 : 1 / ideal_speedup(trial);
  const double timed = timed_share_of_losses(before, first.median());

  std::optional<Loss> loss;
  double worst = 0;
  const auto consider = [&](double excess, const Loss& candidate) {
    if (excess <= worst) return;
    worst = excess;
    loss = candidate;
  };
  const double ideal_computing = share * useful_seconds(before);
  consider(useful_seconds(now) - ideal_computing, slower_kernels(now, ideal_computing));
  const double start_up = timed_start_up(now, trial.median());
  consider(start_up - share * timed_start_up(before, first.median()), slow_start(start_up));
  for (const Finding& finding : now.findings) {
    if (finding.cause == Cause::start_up) continue;
    const double earlier = lost_to(before, finding.cause);
    consider(finding.seconds_lost - earlier + (1 - share) * timed * earlier,
             {std::string(cause_name(finding.cause)), finding.evidence, finding.polykos_fix});
  }
  return loss;
}

std::optional<bool> Study::has_same_bits(const Trial& trial) const {
  const Trial& reference = is_weak ? trial : trials.front();
  if (trial.digests.empty() && reference.digests.empty()) return {};
  if (trial.digests.empty() || reference.digests.empty()) return false;
  if (trial.digests.size() == 1 && (is_weak || trials.size() == 1)) return {};
  return std::ranges::count(trial.digests, reference.digests.front()) == std::ssize(trial.digests);
}

std::optional<bool> Study::has_same_bits() const {
  std::optional<bool> all;
  for (const Trial& trial : trials) {
    if (const std::optional<bool> same = has_same_bits(trial)) all = *same && all.value_or(true);
  }
  return all;
}

std::string Study::verdict() const {
  const Trial& first = trials.front();
  const Trial& last = trials.back();
  for (const Trial& trial : trials) {
    if (has_same_bits(trial) != false) continue;
    const bool varies =
        !trial.digests.empty() &&
        std::ranges::count(trial.digests, trial.digests[0]) < std::ssize(trial.digests);
    return varies
               ? fmt::format("The result differs between runs of the problem for {}.", trial.text())
               : fmt::format("The result on {} differs from that on {}.", trial.text(),
                             first.count());
  }
  const bool is_compared = has_same_bits().has_value();
  if (is_simulated) {
    return fmt::format("{}; the devices are simulated, so the times mean nothing.",
                       is_compared ? "Every run gave the same bits" : "No results were compared");
  }
  const std::optional<double> reached = speedup(last);
  const std::string subject = last.text() + (last.do_ranks_share_a_gpu ? " that share a GPU" : "");
  if (!reached || trials.size() == 1) {
    return fmt::format("It takes {} on {}.", duration_text(last.median()), subject);
  }
  const std::optional<Loss> loss = main_loss(last);
  return fmt::format("{} {} {:.2f} times as fast as {}, {:.0f}% of the ideal{}{}.", subject,
                     is_weak ? "get through work" : "are", *reached, first.count(),
                     100 * *reached / ideal_speedup(last),
                     is_compared && !is_weak ? ", with the same bits" : "",
                     loss ? "; the main cause of the loss is " + loss->cause : "");
}

std::string devices_text(int count) {
  return fmt::format("{} device{}", count, count == 1 ? "" : "s");
}

}  // namespace pk::command
