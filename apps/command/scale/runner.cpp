#include "command/scale/runner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <utility>

#include <polykos/diagnose/explain.hpp>
#include <polykos/diagnose/trace_reader.hpp>
#include <polykos/support/error.hpp>

namespace pk::command {
namespace {

namespace fs = std::filesystem;

std::string hardware_of(const std::vector<diagnose::TracedDevice>& devices) {
  const diagnose::TracedDevice& first = devices.front();
  if (first.kind == "simulated")
    return fmt::format("{} x a simulated device on the CPU (no GPU)", devices.size());
  return first.kind == "slice" ? fmt::format("{} x a slice of {} SMs ({})", devices.size(),
                                             first.multiprocessors, first.name)
                               : fmt::format("{} x {}", devices.size(), first.name);
}

Exit exit_for(int status, bool is_workload) {
  for (const int request_to_stop : {SIGHUP, SIGINT, SIGQUIT, SIGTERM}) {
    if (status == 128 + request_to_stop) return Exit::interrupted;
  }
  return is_workload && status == static_cast<int>(Exit::bad_input) ? Exit::bad_input
                                                                    : Exit::failure;
}

}  // namespace

StudyRunner::StudyRunner(Subject subject, StudyOptions options)
    : subject_(std::move(subject)),
      options_(std::move(options)),
      study_{subject_.text(), options_.is_weak} {
  if (options_.launcher) study_.command.insert(0, options_.launcher->text() + " ");
}

bool StudyRunner::grows_input() const {
  return options_.is_weak && subject_.is_workload() && !subject_.has_placeholder();
}

void StudyRunner::run() {
  const std::vector<int>& counts = options_.plan.counts;
  if (grows_input() && std::ranges::any_of(counts, [&](int n) { return n % counts[0] != 0; })) {
    throw UsageError(fmt::format(
        "--weak repeats the first count's problem, so each count must be a multiple of {}",
        blank_trial(counts[0]).count()));
  }
  for (const int devices : counts) {
    study_.trials.push_back(run_trial(devices));
    if (options_.plan.slice_sms != 0 && !study_.is_simulated) {
      note(
          fmt::format("Each device is a slice of {} SMs. Slices of one GPU share its memory "
                      "bandwidth and have no link between them, so they are not several GPUs.",
                      options_.plan.slice_sms));
    }
  }
  if (options_.is_weak && !grows_input()) {
    note("The problem differs at each count, so digests were compared between repeats only.");
  }
}

Trial StudyRunner::blank_trial(int devices) const {
  Trial trial{devices};
  if (options_.launcher) trial.ranks = devices / options_.plan.devices_per_rank;
  return trial;
}

Trial StudyRunner::run_trial(int devices) {
  const int first = options_.plan.counts.front();
  const Subject subject =
      grows_input() ? subject_.grown(devices / first, scratch_.path()) : subject_;
  Trial trial = blank_trial(devices);
  for (Index run = -options_.warm_ups; run < options_.repeats; ++run) {
    const Reading reading = run_once(subject, devices);
    take_digest(reading, trial);
    if (run >= 0) trial.seconds.push_back(reading.seconds.value_or(0));
    trial.hardware = reading.hardware;
    study_.backend = reading.backend;
    study_.is_simulated |= reading.backend == "host";
  }
  if (grows_input() && devices != first) check_on_first_count(subject, trial);
  if (options_.traces && !(study_.is_simulated && !trial.hardware.empty())) trace(subject, trial);
  check_sharing(trial);
  if (trial.hardware.empty()) {
    trial.hardware = "unknown";
    note(
        "The program did not say what its devices were. If they are simulated, the times mean "
        "nothing.");
  }
  return trial;
}

Launch StudyRunner::launch_of(const Subject& subject, int devices) {
  Launch launch{subject.command_for(devices), options_.environment, Launch::captured};
  const int ranks = blank_trial(devices).ranks.value_or(1);
  launch.environment.push_back(fmt::format("POLYKOS_DEVICES={}", devices / ranks));
  if (options_.launcher) launch.launcher = options_.launcher->words_for(ranks);
  launch.warnings_shown = &warnings_shown_;
  launch.advice = subject.suggestion();
  return launch;
}

Reading StudyRunner::run_once(const Subject& subject, int devices) {
  return reading_of(run_program(launch_of(subject, devices)), devices);
}

Reading StudyRunner::reading_of(const Ending& ending, int devices) {
  // A launcher that cannot start the ranks may end with the same status, but leaves no result.
  const bool fell_short = subject_.is_workload() &&
                          ending.status == static_cast<int>(Exit::not_reached) &&
                          !read_output(ending.output).digest.empty();
  if (ending.status != 0 && !fell_short) {
    throw RunFailure(
        fmt::format("the run on {} ended with status {}", text_of(devices), ending.status),
        exit_for(ending.status, subject_.is_workload()));
  }
  fell_short_ |= fell_short;
  if (fell_short) note("The workload did not reach its result.");
  Reading reading = read_output(ending.output);
  if (reading.devices) check_count(*reading.devices, devices);
  if (!reading.seconds) {
    reading.seconds = ending.seconds;
    note(
        "The program gave no seconds as valid JSON, so its times are those of the whole process, "
        "start-up included.");
  }
  return reading;
}

void StudyRunner::take_digest(const Reading& reading, Trial& trial) {
  if (!reading.digest.empty()) {
    trial.digests.push_back(reading.digest);
  } else if (!reading.output_digest.empty()) {
    trial.digests.push_back(reading.output_digest);
    note(
        "The program reported no digest, so all that it printed was compared. If that holds a "
        "time or a device count, print a line such as {\"seconds\": 1.5, \"digest\": \"ab12\"}.");
  } else {
    note("The program reported no digest and printed nothing else, so no result was compared.");
  }
}

void StudyRunner::check_on_first_count(const Subject& subject, Trial& trial) {
  const int first = options_.plan.counts.front();
  try {
    take_digest(run_once(subject, first), trial);
  } catch (const RunFailure& failure) {
    // Not fitting on fewer devices is a usual reason for weak scaling.
    if (failure.exit == Exit::interrupted) throw;
    note(fmt::format("The problem for {} failed on {}, so only its repeats were compared.",
                     trial.text(), blank_trial(first).count()));
  }
}

// A run of its own, since tracing slows a program.
void StudyRunner::trace(const Subject& subject, Trial& trial) {
  try {
    const TracedRun run(launch_of(subject, trial.devices));
    reading_of(run.ending(), trial.devices);
    const std::vector<fs::path> files = run.files();
    if (files.empty()) return note("The program left no trace, so no cause is named.");
    diagnose::Trace trace = diagnose::read_trace(files);
    if (!trace.devices.empty()) {
      if (trial.hardware.empty()) trial.hardware = hardware_of(trace.devices);
      study_.is_simulated |= trace.devices.front().kind == "simulated";
      study_.backend = study_.is_simulated ? "host" : "cuda";
    }
    trial.do_ranks_share_a_gpu = trace.do_ranks_share_a_gpu();
    check_count(std::ssize(trace.devices), trial.devices);
    if (!study_.is_simulated) trial.explanation = diagnose::explain(std::move(trace));
  } catch (const RunFailure& failure) {
    if (failure.exit == Exit::interrupted) throw;
    note(fmt::format("No cause is named, because under tracing {}.", failure.what()));
  } catch (const InputError& error) {
    note(fmt::format("No cause is named on {}: {}.", trial.text(), error.what()));
  }
}

void StudyRunner::check_sharing(Trial& trial) {
  if (trial.ranks.value_or(1) == 1 || study_.is_simulated) return;
  const std::optional<int> gpus = gpus_in(trial.hardware);
  if (gpus && *gpus < *trial.ranks) trial.do_ranks_share_a_gpu = true;
  if (trial.do_ranks_share_a_gpu) {
    note(
        "Ranks share a GPU and take turns on it. That checks the results and shows the cost of "
        "messages, but does not predict several GPUs.");
  } else if (!gpus && !trial.explanation && options_.local_gpus > 0 &&
             options_.local_gpus < *trial.ranks) {
    note(
        "This machine has fewer GPUs than there are ranks. Unless the launcher reaches other "
        "machines, ranks share a GPU, and the times do not predict several GPUs.");
  }
}

void StudyRunner::check_count(Index used, int asked) {
  if (used == asked) return;
  note(fmt::format("Asked for {}, the program used {}. Its group should be runtime.devices().",
                   devices_text(asked), used));
}

void StudyRunner::note(const std::string& sentence) {
  if (std::ranges::count(study_.notes, sentence) == 0) study_.notes.push_back(sentence);
}

}  // namespace pk::command
