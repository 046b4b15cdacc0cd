#include <algorithm>
#include <cstdlib>
#include <thread>

#include <polykos/backend/detail/platform.hpp>
#include <polykos/diagnose/detail/gpu_load.hpp>
#include <polykos/diagnose/detail/probe.hpp>
#include <polykos/diagnose/survey.hpp>
#include <polykos/support/error.hpp>

namespace pk::diagnose {
namespace {

constexpr std::chrono::milliseconds launch_period{50};
constexpr Index sample_bytes = Index{32} << 20;
constexpr int most_threads = 16;

std::vector<DeviceInfo> chosen_devices(const GroupOptions& options, Machine& machine) {
  std::vector<DeviceInfo> gpus;
  try {
    gpus = visible_gpus();
  } catch (const DeviceError& error) {
    machine.no_gpu_reason = error.what();
  }
  if (gpus.empty()) return {};
  return whole_gpus(options, gpus);
}

}  // namespace

std::vector<DeviceInfo> visible_gpus() { return pk::detail::find_gpus(); }

std::vector<DeviceInfo> whole_gpus(GroupOptions options, const std::vector<DeviceInfo>& visible) {
  const std::size_t named = options.gpus.empty() ? visible.size() : options.gpus.size();
  options.devices = options.devices.value_or(static_cast<int>(named));
  std::vector<DeviceInfo> devices = pk::detail::select_devices(options, visible);
  for (DeviceInfo& device : devices) device = visible[device.gpu];
  return devices;
}

Machine survey_machine(const GroupOptions& options) {
  const std::vector<pk::detail::GpuLoad> loads = detail::settled_loads(
      [] { return pk::detail::gpu_loads(); }, [](auto time) { std::this_thread::sleep_for(time); });
  const char* blocking = std::getenv("CUDA_LAUNCH_BLOCKING");
  Machine machine;
  machine.built_architecture = pk::detail::built_architecture();
  machine.driver_gpus = static_cast<int>(loads.size());
  machine.cpus = pk::detail::allowed_cpus();
  machine.cpu_quota = pk::detail::cpu_quota();
  machine.blocks_launches = blocking != nullptr && std::atoi(blocking) != 0;
  for (const DeviceInfo& info : chosen_devices(options, machine)) {
    const auto load = std::ranges::find(loads, info.uuid, &pk::detail::GpuLoad::uuid);
    machine.devices.push_back({info, pk::detail::architecture_of(info.gpu),
                               pk::detail::pci_place(info.pci_address),
                               load == loads.end() ? pk::detail::GpuLoad{} : *load});
  }
  return machine;
}

void measure_machine(Machine& machine, std::chrono::steady_clock::time_point deadline) {
  std::vector<int> positions;
  std::vector<DeviceInfo> usable;
  for (int position = 0; position < std::ssize(machine.devices); ++position) {
    if (!machine.can_run_on(machine.devices[position])) continue;
    positions.push_back(position);
    usable.push_back(machine.devices[position].info);
  }
  if (usable.empty()) return;
  int argc = 0;
  const auto session = pk::detail::start_kokkos(argc, nullptr, usable.front().gpu);
  detail::Probe probe(session, pk::detail::make_gpu_backend(session, usable, Wait::spin),
                      sample_bytes);
  const auto has_time = [&] {
    if (std::chrono::steady_clock::now() > deadline) machine.interruption = "their time ran out";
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

}  // namespace pk::diagnose
