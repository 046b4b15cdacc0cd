#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include <polykos/backend/detail/platform.hpp>
#include <polykos/runtime/runtime.hpp>
#include <polykos/support/error.hpp>

#include "command/common/command.hpp"
#include "command/common/whole_gpus.hpp"
#include "command/doctor/load.hpp"
#include "command/doctor/print.hpp"
#include "command/doctor/probe.hpp"

namespace pk::command {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using diagnose::Machine;

// No measurement starts after this, which leaves time to close the GPUs within ten seconds.
constexpr auto time_allowed = 7s;
constexpr auto launch_period = 50ms;
constexpr Index sample_bytes = Index{32} << 20;
constexpr int most_threads = 16;

std::vector<DeviceInfo> chosen_devices(const Arguments& arguments, Machine& machine) {
  GroupOptions options;
  for (const char* flag : {"--gpus", "--devices"}) {
    if (arguments.has(flag)) options.set(flag, arguments.text(flag));
  }
  std::vector<DeviceInfo> gpus;
  try {
    gpus = detail::find_gpus();
  } catch (const DeviceError& error) {
    machine.no_gpu_reason = error.what();
  }
  if (gpus.empty()) return {};
  return whole_gpus(options, gpus);
}

Machine survey(const Arguments& arguments) {
  const std::vector<detail::GpuLoad> loads = settled_loads(
      [] { return detail::gpu_loads(); }, [](auto time) { std::this_thread::sleep_for(time); });
  const char* blocking = std::getenv("CUDA_LAUNCH_BLOCKING");
  Machine machine;
  machine.built_architecture = detail::built_architecture();
  machine.driver_gpus = static_cast<int>(loads.size());
  machine.cpus = detail::allowed_cpus();
  machine.cpu_quota = detail::cpu_quota();
  machine.blocks_launches = blocking != nullptr && std::atoi(blocking) != 0;
  for (const DeviceInfo& info : chosen_devices(arguments, machine)) {
    const auto load = std::ranges::find(loads, info.uuid, &detail::GpuLoad::uuid);
    machine.devices.push_back({info, detail::architecture_of(info.gpu),
                               detail::pci_place(info.pci_address),
                               load == loads.end() ? detail::GpuLoad{} : *load});
  }
  return machine;
}

void measure(Machine& machine, Clock::time_point deadline) {
  std::vector<int> positions;
  std::vector<DeviceInfo> usable;
  for (int position = 0; position < std::ssize(machine.devices); ++position) {
    if (!machine.can_run_on(machine.devices[position])) continue;
    positions.push_back(position);
    usable.push_back(machine.devices[position].info);
  }
  if (usable.empty()) return;
  int argc = 0;
  const auto session = detail::start_kokkos(argc, nullptr, usable.front().gpu);
  Probe probe(session, detail::make_gpu_backend(session, usable, Wait::spin), sample_bytes);
  const auto has_time = [&] {
    if (Clock::now() > deadline) machine.interruption = "their time ran out";
    return machine.interruption.empty();
  };

  const int count = static_cast<int>(usable.size());
  for (int device = 0; device < count && has_time(); ++device) {
    machine.devices[positions[device]].bandwidth = probe.host_bandwidth({device});
  }
  const int most = std::clamp(static_cast<int>(machine.cpus.size()), 2, most_threads);
  for (int threads = 1; threads <= most && has_time(); threads *= 2) {
    machine.launch_rates.push_back({threads, probe.launch_rate(threads, launch_period)});
  }
  // Last, since the pairs grow with the square of the count.
  for (int first = 0; first < count; ++first) {
    for (int second = first + 1; second < count && has_time(); ++second) {
      machine.links.push_back(probe.link({first}, {second}));
      machine.links.back().first = positions[first];
      machine.links.back().second = positions[second];
    }
  }
}

Exit run_doctor(const Arguments& arguments) {
  const auto deadline = Clock::now() + time_allowed;
  Machine machine = survey(arguments);
  bool has_failed = false;
  try {
    measure(machine, deadline);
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
