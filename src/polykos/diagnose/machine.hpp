#pragma once

#include <optional>
#include <string>
#include <vector>

#include <polykos/backend/detail/survey.hpp>
#include <polykos/backend/device_info.hpp>
#include <polykos/runtime/group_options.hpp>

// A machine as `polykos doctor` finds it. It is plain data, so the checks run on invented ones too.
namespace pk::diagnose {

/// Copies between a device and the host, in GB/s.
struct HostBandwidth {
  double pinned_to_device = 0;    ///< An upload from pinned memory.
  double pinned_to_host = 0;      ///< A download to pinned memory.
  double pageable_to_device = 0;  ///< An upload from ordinary memory.
  double pageable_to_host = 0;    ///< A download to ordinary memory.
};

/// What is known of one device.
struct SurveyedDevice {
  DeviceInfo info;               ///< Which GPU it is.
  int architecture = 0;          ///< The compute capability, such as 90; 0 if it is not known.
  pk::detail::PciPlace place{};  ///< Where the GPU is attached.
  pk::detail::GpuLoad load{};    ///< What else is using it.
  std::optional<HostBandwidth> bandwidth{};  ///< Empty until it is measured.
};

/// Of the slower direction.
struct RouteSpeed {
  Route route = Route::peer;   ///< The route that was measured.
  double gb_per_s = 0;         ///< The best of 4 copies of 32 MiB.
  double latency_seconds = 0;  ///< The best of 20 copies of 16 bytes, each with its wait.
};

/// Between two entries of `Machine::devices`.
struct Link {
  int first = 0;                     ///< The index of one.
  int second = 0;                    ///< The index of the other.
  bool is_peer_offered = false;      ///< Whether CUDA offers peer copies.
  bool does_peer_deliver = false;    ///< Whether a test pattern arrived intact that way.
  Route chosen = Route::staged;      ///< What `--route auto` takes.
  std::vector<RouteSpeed> speeds{};  ///< Of the routes that work.
};

/// How fast tiny kernels are launched, when each thread has its own stream.
struct LaunchRate {
  int threads = 0;        ///< How many threads launch at once.
  double per_second = 0;  ///< The launches of all of them together.
};

/// The host and its GPUs, with whatever has been measured.
struct Machine {
  int built_architecture = 0;       ///< 0 in a host build.
  int driver_gpus = 0;              ///< How many the driver has, visible to CUDA or not.
  std::string no_gpu_reason;        ///< What CUDA said, if it shows none.
  pk::detail::Cpus cpus;            ///< The CPUs that this process may use.
  std::optional<double> cpu_quota;  ///< A container's limit on their time, in CPUs.
  bool blocks_launches = false;     ///< Whether CUDA_LAUNCH_BLOCKING is set, and not 0.

  std::vector<SurveyedDevice> devices;   ///< Those that were asked for.
  std::vector<Link> links;               ///< One for each pair that was measured.
  std::vector<LaunchRate> launch_rates;  ///< For 1, 2, 4 and more threads.
  /// Why the measurements stopped early; empty if they did not.
  std::string interruption;

  /// Kokkos ends the process on a GPU that is older than the one it was built for.
  bool can_run_on(const SurveyedDevice& device) const {
    return device.architecture == 0 || device.architecture >= built_architecture;
  }
};

/// Something that will cost speed or results, and what to do about it.
struct Warning {
  std::string cause;     ///< A fixed name, such as "busy-gpu".
  std::string evidence;  ///< What was seen.
  std::string fix;       ///< What to do.
};

/// The gravest first, and each cause once.
std::vector<Warning> examine(const Machine& machine);

/// Such as "0-3,8".
std::string ranges_text(const std::vector<int>& sorted);

}  // namespace pk::diagnose
