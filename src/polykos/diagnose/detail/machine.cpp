#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include <polykos/diagnose/machine.hpp>

namespace pk::diagnose {
namespace {

using Outcome = std::optional<Warning>;
using Gpus = std::set<int>;

Gpus gpus_where(const Machine& machine, const std::function<bool(const SurveyedDevice&)>& holds) {
  Gpus gpus;
  for (const SurveyedDevice& device : machine.devices) {
    if (holds(device)) gpus.insert(device.info.gpu);
  }
  return gpus;
}

std::string names_of(const Gpus& gpus) {
  return fmt::format("GPU{} {}", gpus.size() == 1 ? "" : "s",
                     ranges_text({gpus.begin(), gpus.end()}));
}

/// Such as "devices 0 and 1, 0 and 2"; empty if there is none.
std::string pairs_where(const Machine& machine, const std::function<bool(const Link&)>& holds) {
  std::vector<std::string> pairs;
  for (const Link& link : machine.links) {
    if (holds(link)) pairs.push_back(fmt::format("{} and {}", link.first, link.second));
  }
  return pairs.empty() ? "" : fmt::format("devices {}", fmt::join(pairs, ", "));
}

Outcome no_gpu(const Machine& machine) {
  if (!machine.devices.empty()) return {};
  if (machine.built_architecture != 0) {
    return Warning{"no-gpu", machine.no_gpu_reason,
                   machine.driver_gpus > 0
                       ? "The driver has a GPU. Unset CUDA_VISIBLE_DEVICES, or ask the scheduler "
                         "for a GPU, or install a driver as new as this build's CUDA."
                       : "Run on a machine with an NVIDIA GPU and its driver."};
  }
  return Warning{"no-gpu",
                 machine.driver_gpus > 0
                     ? "This machine has a GPU, but this host build uses no GPU and simulates "
                       "devices on the CPU."
                     : "There is no GPU here, and this host build simulates devices on the CPU.",
                 "To use GPUs, set Kokkos_ROOT to a Kokkos with CUDA and build the cuda preset."};
}

Outcome wrong_architecture(const Machine& machine) {
  std::map<int, Gpus> others;
  for (const SurveyedDevice& device : machine.devices) {
    if (device.architecture == 0 || device.architecture == machine.built_architecture) continue;
    others[device.architecture].insert(device.info.gpu);
  }
  if (others.empty()) return {};
  std::string evidence = fmt::format("Kokkos was built for sm_{}.", machine.built_architecture);
  for (const auto& [architecture, gpus] : others) {
    evidence += fmt::format(" On {} (sm_{}), its kernels {}.", names_of(gpus), architecture,
                            architecture < machine.built_architecture
                                ? "cannot run, so nothing was measured"
                                : "may start late and run slower");
  }
  return Warning{"wrong-architecture", evidence,
                 fmt::format("Rebuild Kokkos, then Polykos, with the Kokkos_ARCH option for sm_{0} "
                             "(in Spack, cuda_arch={0}).",
                             others.begin()->first)};
}

Outcome faulty_peer_copies(const Machine& machine) {
  const std::string pairs = pairs_where(
      machine, [](const Link& link) { return link.is_peer_offered && !link.does_peer_deliver; });
  if (pairs.empty()) return {};
  return Warning{
      "faulty-peer-copies",
      fmt::format("Peer copies report success and deliver wrong bytes between {}.", pairs),
      "Polykos goes through pinned memory there, but other programs may compute wrong results. "
      "Ask the administrator to turn off the IOMMU and PCIe ACS."};
}

Outcome launch_blocking(const Machine& machine) {
  if (!machine.blocks_launches || machine.devices.empty()) return {};
  return Warning{"launch-blocking",
                 "CUDA_LAUNCH_BLOCKING is set, so each launch waits for its kernel, and one thread "
                 "keeps only one GPU busy.",
                 "Unset CUDA_LAUNCH_BLOCKING, unless you are debugging."};
}

Outcome busy_gpu(const Machine& machine) {
  constexpr int idle_percent = 10;
  std::map<int, std::string> busy;
  for (const auto& [info, architecture, place, load, bandwidth] : machine.devices) {
    std::vector<std::string> signs;
    if (load.busy_percent > idle_percent) {
      signs.push_back(fmt::format("is {}% busy", load.busy_percent.value_or(0)));
    }
    if (const int count = load.processes.value_or(0); count > 0) {
      signs.push_back(fmt::format("holds {} other process{}", count, count == 1 ? "" : "es"));
    }
    if (signs.empty()) continue;
    busy[info.gpu] = fmt::format("GPU {} {}. ", info.gpu, fmt::join(signs, " and "));
  }
  if (busy.empty()) return {};
  std::string evidence;
  for (const auto& entry : busy) evidence += entry.second;
  return Warning{
      "busy-gpu", evidence + "Every step waits for the slowest device.",
      "See who uses it with nvidia-smi. Wait for them, or choose idle GPUs with --gpus."};
}

Outcome mixed_gpus(const Machine& machine) {
  std::map<std::string, Gpus> models;
  for (const SurveyedDevice& device : machine.devices) {
    models[fmt::format("{} with {} SMs", device.info.name, device.info.sms)].insert(
        device.info.gpu);
  }
  if (models.size() < 2) return {};
  std::string evidence;
  for (const auto& [model, gpus] : models) evidence += names_of(gpus) + ": " + model + ". ";
  return Warning{
      "mixed-gpus", evidence + "An even split runs at the slowest one's pace, and bits may differ.",
      "Choose GPUs of one model with --gpus, or split by speed with --balance measured."};
}

Outcome too_few_cores(const Machine& machine) {
  // One to launch and wait, and one for the driver's own threads and for files.
  constexpr std::size_t cpus_per_gpu = 2;
  const Gpus gpus = gpus_where(machine, [](const SurveyedDevice&) { return true; });
  const auto allowed = static_cast<double>(machine.cpus.size());
  const double usable = std::min(allowed, machine.cpu_quota.value_or(allowed));
  const std::size_t wanted = cpus_per_gpu * gpus.size();
  if (machine.cpus.empty() || usable >= static_cast<double>(wanted)) return {};
  return Warning{
      "too-few-cores",
      fmt::format("This process may use {:.3g} CPU{}{} for {} GPU{}, so its threads take turns.",
                  usable, usable == 1 ? "" : "s",
                  usable < allowed ? ", by its container's quota," : "", gpus.size(),
                  gpus.size() == 1 ? "" : "s"),
      fmt::format("Give it at least {0} (in Slurm, --cpus-per-task={0}; in Docker, --cpus={0}). "
                  "Until then, use --wait block.",
                  wanted)};
}

Outcome iommu(const Machine& machine) {
  const Gpus gpus =
      gpus_where(machine, [](const SurveyedDevice& device) { return device.place.has_iommu; });
  if (gpus.empty()) return {};
  return Warning{
      "iommu",
      fmt::format("An IOMMU translates the addresses of {}. Peer copies over PCIe can then be slow "
                  "or deliver wrong bytes.",
                  names_of(gpus)),
      "On bare metal, ask the administrator to boot with iommu=pt, or with the IOMMU off. Polykos "
      "proves each pair before using it."};
}

Outcome no_peer_access(const Machine& machine) {
  const std::string pairs =
      pairs_where(machine, [](const Link& link) { return !link.is_peer_offered; });
  if (pairs.empty()) return {};
  return Warning{"no-peer-access",
                 fmt::format("Bytes must go through host memory between {}.", pairs),
                 "Choose GPUs that share NVLink or a PCIe switch with --gpus; nvidia-smi topo -m "
                 "shows them."};
}

Outcome slow_peer_copies(const Machine& machine) {
  const std::string pairs = pairs_where(machine, [](const Link& link) {
    const auto speed_of = [&](Route route) {
      const auto found = std::ranges::find(link.speeds, route, &RouteSpeed::route);
      return found == link.speeds.end() ? 0 : found->gb_per_s;
    };
    return link.does_peer_deliver && speed_of(Route::peer) < 0.75 * speed_of(Route::staged);
  });
  if (pairs.empty()) return {};
  return Warning{"slow-peer-copies",
                 fmt::format("Peer copies are slower than staging between {}.", pairs),
                 "Keep --route auto. PCIe ACS is the usual cause; ask the administrator to turn it "
                 "off."};
}

Outcome far_cpus(const Machine& machine) {
  const Gpus gpus =
      gpus_where(machine, [](const SurveyedDevice& device) { return device.place.is_far; });
  if (gpus.empty()) return {};
  return Warning{"far-cpus",
                 fmt::format("None of this process's CPUs is on the NUMA node of {}, so launches "
                             "and host copies cross sockets.",
                             names_of(gpus)),
                 "Ask for CPUs on that node (in Slurm, --gres-flags=enforce-binding), or widen the "
                 "process's binding."};
}

Outcome incomplete(const Machine& machine) {
  if (machine.interruption.empty()) return {};
  return Warning{"incomplete", "The measurements stopped early: " + machine.interruption + ".",
                 "Examine fewer GPUs at a time with --gpus, when they are idle."};
}

}  // namespace

std::vector<Warning> examine(const Machine& machine) {
  std::vector<Warning> warnings;
  for (const auto check :
       {no_gpu, wrong_architecture, faulty_peer_copies, launch_blocking, busy_gpu, mixed_gpus,
        too_few_cores, iommu, no_peer_access, slow_peer_copies, far_cpus, incomplete}) {
    if (Outcome warning = check(machine)) warnings.push_back(std::move(*warning));
  }
  return warnings;
}

std::string ranges_text(const std::vector<int>& sorted) {
  std::vector<std::string> runs;
  for (std::size_t first = 0, last = 0; first < sorted.size(); first = ++last) {
    while (last + 1 < sorted.size() && sorted[last + 1] == sorted[last] + 1) ++last;
    runs.push_back(first == last ? std::to_string(sorted[first])
                                 : fmt::format("{}-{}", sorted[first], sorted[last]));
  }
  return fmt::format("{}", fmt::join(runs, ","));
}

}  // namespace pk::diagnose
