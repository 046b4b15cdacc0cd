#pragma once

#include <cstddef>
#include <string>

namespace pk {

/// A device's position in its group. It is not a CUDA ordinal: several devices may share a GPU.
struct DeviceId {
  int index = 0;  ///< From 0, and over all ranks.
  friend constexpr bool operator==(DeviceId, DeviceId) = default;
};

/// What a device is made of.
enum class DeviceKind {
  gpu,       ///< A whole GPU, perhaps shared with other devices of the group.
  slice,     ///< Some SMs of a GPU.
  simulated  ///< Host memory and a seeded random schedule. It gives no meaningful timing.
};

/// One device of a group.
struct DeviceInfo {
  DeviceKind kind = DeviceKind::simulated;  ///< A GPU, a slice of one, or simulated.
  std::string name;                         ///< The GPU's model, such as "NVIDIA H200".
  std::string uuid;                         ///< Empty for a simulated device.
  int gpu = 0;   ///< The CUDA ordinal. Each simulated device counts as a GPU of its own.
  int sms = 0;   ///< The SMs that this device may use.
  int rank = 0;  ///< The process that drives it.
  std::string pci_address{};  ///< Such as "0000:3b:00.0"; empty for a simulated device.
};

/// How a host thread waits for a GPU.
enum class Wait {
  automatic,  ///< Spins while at most a quarter of the process's CPUs do so, or else sleeps.
  spin,       ///< The quickest to notice. It takes a whole CPU.
  yield,      ///< Lets other threads run between looks.
  block       ///< Sleeps until the driver wakes it.
};

/// What a device did during `time_devices`, measured by CUDA events.
struct DeviceTiming {
  double start_delay = 0;  ///< Seconds until its first kernel could start.
  double busy = 0;         ///< Seconds in the kernels of its compute queue.
};

/// What peer copies between simulated devices do.
enum class SimulatedLinks {
  working,  ///< They deliver.
  absent,   ///< There is no peer access.
  faulty    ///< They report success and deliver wrong bytes.
};

/// The most devices that one group may have, on all its ranks together.
inline constexpr int max_devices = 4096;

namespace detail {
/// The most devices whose addresses one kernel holds.
inline constexpr int max_near_devices = 64;
}  // namespace detail

}  // namespace pk
