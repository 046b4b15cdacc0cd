#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <polykos/backend/device_info.hpp>
#include <polykos/comm/ranks.hpp>

namespace pk {

/// How bytes cross from one device to another.
enum class Route {
  automatic,  ///< The fastest route that works, for each pair.
  peer,       ///< Straight across; staged, with a warning, where that fails its proof.
  staged,     ///< Copied through pinned host memory in chunks.
  zero_copy,  ///< Written to and read from pinned host memory by kernels.
  mpi         ///< Where a device is on another rank. It cannot be asked for.
};

/// As traces and `--route` spell it.
std::string_view name_of(Route route);

/// Which devices a group has, and how it uses them. No option changes a result's bits.
struct GroupOptions {
  /// On each rank. Default: POLYKOS_DEVICES, else one for each slice size, else one for each GPU,
  /// else 1. More devices than GPUs share them round-robin.
  std::optional<int> devices{};
  /// CUDA ordinals, or UUIDs that may be cut short. Default: every visible GPU. Ranks share them
  /// out.
  std::vector<std::string> gpus{};
  /// Makes each device a slice of so many SMs: one size for all, or one for each. Default:
  /// POLYKOS_SLICE_SMS, else whole GPUs.
  std::vector<int> slice_sms{};
  /// Each device's share of an array. Default: even.
  std::vector<double> balance{};
  /// Whether the first `repeat` times its first steps, and splits every array again in proportion
  /// to the devices' speed.
  bool measure_balance = false;
  /// How bytes cross between devices. Between ranks, `automatic` and `peer` give MPI the GPUs' own
  /// memory if it claims to take it and passes a trial, and otherwise stage the bytes. `automatic`
  /// also stages, with a warning, where ranks on one machine see different GPUs.
  Route route = Route::automatic;
  /// How the host waits for the GPUs.
  Wait wait = Wait::automatic;
  /// Whether kernels are cut into parts so that exchanges overlap them.
  bool overlap = true;
  /// Whether a kernel that captures a pointer or a plain Kokkos View is refused. Default: yes on
  /// simulated devices, and on GPUs in a build with POLYKOS_GPU_CHECKS.
  std::optional<bool> check_captures{};
  /// Simulated devices: the order in which work runs.
  std::uint64_t schedule_seed = 0;
  /// Simulated devices: what their peer copies do.
  SimulatedLinks simulated_links = SimulatedLinks::working;
  /// A file for a timeline of the work, which Perfetto opens. Default: POLYKOS_TRACE, else none.
  std::string trace{};
  /// The processes that the group spans. Default: the Runtime's, which are `Ranks::world()` unless
  /// its own options name others.
  std::optional<Ranks> ranks{};
  /// Receives each warning, on the thread that uses the group or sub-group.
  /// Default: a line on standard error.
  std::function<void(const std::string&)> warn{};

  /// Sets one option from its command-line form, as in set("--devices", "4").
  void set(std::string_view flag, std::string_view value);

  /// One option's command-line form.
  struct Flag {
    std::string_view name;        ///< Such as "--devices".
    std::string_view value_name;  ///< What stands for its value in a usage text.
    std::string_view help;        ///< One line for a usage text.
  };
  /// The flags that `set` knows.
  static std::span<const Flag> flags();
};

namespace detail {

/// Those of the GPUs that `options` name, or all.
std::vector<DeviceInfo> named_gpus(const GroupOptions& options,
                                   const std::vector<DeviceInfo>& gpus);
/// The devices that `options` ask for on a machine with these GPUs; simulated ones if it has none.
std::vector<DeviceInfo> select_devices(const GroupOptions& options,
                                       const std::vector<DeviceInfo>& gpus);

}  // namespace detail
}  // namespace pk
