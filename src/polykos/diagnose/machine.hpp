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
  double pinned_to_device = 0;
  double pinned_to_host = 0;
  double pageable_to_device = 0;
  double pageable_to_host = 0;
};

struct SurveyedDevice {
  DeviceInfo info;
  int architecture = 0;  ///< The compute capability, such as 90; 0 if it is not known.
  pk::detail::PciPlace place{};
  pk::detail::GpuLoad load{};
  std::optional<HostBandwidth> bandwidth{};
};

/// Of the slower direction.
struct RouteSpeed {
  Route route = Route::peer;
  double gb_per_s = 0;
  double latency_seconds = 0;
};

/// Between two entries of `Machine::devices`.
struct Link {
  int first = 0;
  int second = 0;
  bool is_peer_offered = false;
  bool does_peer_deliver = false;
  Route chosen = Route::staged;      ///< What `--route auto` takes.
  std::vector<RouteSpeed> speeds{};  ///< Of the routes that work.
};

struct LaunchRate {
  int threads = 0;
  double per_second = 0;
};

struct Machine {
  int built_architecture = 0;  ///< 0 in a host build.
  int driver_gpus = 0;         ///< How many the driver has, visible to CUDA or not.
  std::string no_gpu_reason;   ///< What CUDA said, if it shows none.
  pk::detail::Cpus cpus;
  std::optional<double> cpu_quota;
  bool blocks_launches = false;

  std::vector<SurveyedDevice> devices;
  std::vector<Link> links;
  std::vector<LaunchRate> launch_rates;
  /// Why the measurements stopped early; empty if they did not.
  std::string interruption;

  /// Kokkos ends the process on a GPU that is older than the one it was built for.
  bool can_run_on(const SurveyedDevice& device) const {
    return device.architecture == 0 || device.architecture >= built_architecture;
  }
};

/// Something that will cost speed or results, and what to do about it.
struct Warning {
  std::string cause;
  std::string evidence;
  std::string fix;
};

/// The gravest first, and each cause once.
std::vector<Warning> examine(const Machine& machine);

/// Such as "0-3,8".
std::string ranges_text(const std::vector<int>& sorted);

}  // namespace pk::diagnose
