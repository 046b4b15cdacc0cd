#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <exception>

#include <polykos/diagnose/survey.hpp>
#include <polykos/runtime/group_options.hpp>
#include <polykos/runtime/runtime.hpp>
#include <polykos/support/error.hpp>
#include <polykos/support/text.hpp>

#include "command/common/console.hpp"
#include "command/common/report_file.hpp"
#include "command/html/page.hpp"
#include "command/scale/print.hpp"
#include "command/scale/runner.hpp"

namespace pk::command {
namespace {

// A workload's own --gpus or --slice-sms would override ours, so the plan has to follow it.
std::string device_option(const Arguments& arguments, const Subject& subject, const char* name) {
  const std::string own = subject.value_of(name);
  return own.empty() ? arguments.text(name) : own;
}

std::vector<DeviceInfo> chosen_gpus(const std::string& list, bool has_launcher) {
  std::vector<DeviceInfo> gpus;
  try {
    gpus = diagnose::visible_gpus();
  } catch (const DeviceError&) {
    // A launcher may start the ranks on other machines.
    if (!has_launcher || !list.empty()) throw;
  }
  if (list.empty()) return gpus;
  GroupOptions options;
  options.set("--gpus", list);
  return diagnose::whole_gpus(options, gpus);
}

void check_lists(const Arguments& arguments) {
  for (const char* name : {"--devices", "--ranks"}) {
    if (arguments.has(name) && arguments.text(name).empty()) {
      throw UsageError(fmt::format("{} needs a list, such as 1,2,4", name));
    }
  }
  if (arguments.has("--ranks") && !arguments.has("--launcher")) {
    throw UsageError("--ranks needs a launcher, as in --launcher 'mpirun -np {}'");
  }
}

StudyOptions options_for(const Arguments& arguments, const Subject& subject) {
  check_lists(arguments);
  const bool has_launcher = arguments.has("--launcher");
  const std::string slice = device_option(arguments, subject, "--slice-sms");
  const int slice_sms =
      slice.empty() ? 0 : static_cast<int>(parse_integer("--slice-sms", slice, 1, 4096));
  const std::vector<DeviceInfo> gpus =
      chosen_gpus(device_option(arguments, subject, "--gpus"), has_launcher);
  if (backend_name() == "host" && slice_sms != 0) {
    throw UsageError("--slice-sms needs a GPU, and this host build has none; use a CUDA build");
  }
  const std::string devices = arguments.text("--devices");
  const auto gpu_count = static_cast<int>(gpus.size());
  StudyOptions options{has_launcher
                           ? plan_ranks(arguments.text("--ranks"), devices, slice_sms, gpu_count)
                           : plan_devices(devices, slice_sms, gpus),
                       arguments.has("--weak"), !arguments.has("--no-trace")};
  if (has_launcher) options.launcher.emplace(arguments.text("--launcher"));
  options.local_gpus = gpu_count;
  const bool is_untimed = backend_name() == "host" && subject.is_workload();
  options.warm_ups =
      arguments.integer("--warm-up", 0, 1000).value_or(is_untimed ? 0 : options.warm_ups);
  options.repeats =
      arguments.integer("--repeats", 1, 1000).value_or(is_untimed ? 1 : options.repeats);

  // Variables reach a program whatever it does with its arguments, and through a script too.
  const int sms = options.plan.slice_sms;
  options.environment = {"POLYKOS_TRACE=",
                         "POLYKOS_SLICE_SMS=" + (sms == 0 ? "" : std::to_string(sms))};
  if (arguments.has("--gpus") && subject.value_of("--gpus").empty()) {
    std::vector<std::string> uuids(gpus.size());
    std::ranges::transform(gpus, uuids.begin(), &DeviceInfo::uuid);
    options.environment.push_back(fmt::format("CUDA_VISIBLE_DEVICES={}", fmt::join(uuids, ",")));
  }
  return options;
}

std::vector<std::string> words_of_every_run(const Subject& subject, const DevicePlan& plan) {
  std::vector<std::string> words;
  for (const int devices : plan.counts) {
    for (std::string& word : subject.command_for(devices)) words.push_back(std::move(word));
    if (!subject.has_placeholder()) break;
  }
  return words;
}

Exit run_scale(const Arguments& arguments) {
  const Subject subject(arguments.all("COMMAND"));
  const StudyOptions options = options_for(arguments, subject);
  std::vector<std::string> others = words_of_every_run(subject, options.plan);
  if (options.launcher) {
    for (std::string& word : options.launcher->words_for(1)) others.push_back(std::move(word));
  }
  ReportFile page(arguments, "--report", io::FileKind::html, others);
  others.push_back(arguments.text("--report"));
  ReportFile table(arguments, "--csv", io::FileKind::csv, others);

  StudyRunner runner(subject, options);
  std::exception_ptr failure;
  try {
    runner.run();
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  Study study = runner.study();
  if (!study.trials.empty()) {
    if (failure) {
      study.notes.push_back(fmt::format("The study stopped at {}.",
                                        runner.text_of(options.plan.counts[study.trials.size()])));
    }
    if (arguments.has("--json")) {
      study_report(study).print(true);
    } else {
      std::fputs(study_text(study).c_str(), stdout);
    }
    std::fflush(stdout);
    if (page) page.publish(scale_page(study));
    if (table) table.publish(study_csv(study));
  }
  try {
    if (failure) std::rethrow_exception(failure);
  } catch (const RunFailure& run) {
    say("error", run.what());
    return run.exit;
  }
  if (study.has_same_bits() == false) {
    say("error", "the digests differ; look for a race, floating-point atomics or mixed GPUs");
    return Exit::not_reached;
  }
  return runner.fell_short() ? Exit::not_reached : Exit::done;
}

}  // namespace

Command scale_command() {
  return {
      "scale",
      "Run a workload or your own program on several device or rank counts, and compare them",
      "polykos scale --devices 1,2,4 --report scale.html -- filter returns.h5 --particles 2^24",
      {{"--devices", "LIST", "The counts (default: 1,2,4,... up to the GPUs, or 1,2,4 on one)"},
       {"--launcher", "WORDS", "Start MPI ranks with this; {} is their count: 'mpirun -np {}'"},
       {"--ranks", "LIST", "The rank counts; --devices is then each rank's number (default: 1)"},
       {"--weak", "", "Grow the problem with the count"},
       {"--repeats", "N", "Timed runs at each count (default: 5)"},
       {"--warm-up", "N", "Untimed runs before them (default: 1)"},
       {"--gpus", "LIST", "Which GPUs, by index or UUID"},
       {"--slice-sms", "K", "Each device is a slice of K SMs (default: only with too few GPUs)"},
       {"--no-trace", "", "Skip the traced run at each count, which finds the cause of a loss"},
       report_option(),
       {"--csv", "FILE.csv", "Also write a row for each count"},
       json_option(),
       {"COMMAND", "WORKLOAD|PROGRAM [ARGUMENT...]",
        "What to run; {devices} in a word stands for the count", Option::after_dashes}},
      run_scale};
}

}  // namespace pk::command
