#include <chrono>
#include <cstdio>
#include <stdexcept>

#include <polykos/diagnose/survey.hpp>
#include <polykos/runtime/runtime.hpp>

#include "command/common/command.hpp"
#include "command/doctor/print.hpp"

namespace pk::command {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using diagnose::Machine;

// No measurement starts after this, which leaves time to close the GPUs within ten seconds.
constexpr auto time_allowed = 7s;

Exit run_doctor(const Arguments& arguments) {
  const auto deadline = Clock::now() + time_allowed;
  GroupOptions options;
  for (const char* flag : {"--gpus", "--devices"}) {
    if (arguments.has(flag)) options.set(flag, arguments.text(flag));
  }
  Machine machine = diagnose::survey_machine(options);
  bool has_failed = false;
  try {
    diagnose::measure_machine(machine, deadline);
  } catch (const std::runtime_error& error) {
    // What was learnt so far may be the explanation.
    machine.interruption = error.what();
    has_failed = true;
  }
  if (arguments.has("--json")) {
    Report report{{"version", version_text()}, {"backend", backend_name()}};
    report.add(doctor_report(machine));
    report.print(true);
  } else {
    std::fputs((version_text() + "\n" + doctor_text(machine)).c_str(), stdout);
  }
  return has_failed ? Exit::failure : Exit::done;
}

}  // namespace

Command doctor_command() {
  return {"doctor",
          "Measure this machine's GPUs and links, and warn of what would hold a program back",
          "polykos doctor --gpus 0,1",
          {{"--gpus", "LIST", "Which GPUs, by index or UUID (default: all)"},
           {"--devices", "N", "How many devices; more than GPUs share them (default: one per GPU)"},
           json_option()},
          run_doctor};
}

}  // namespace pk::command
