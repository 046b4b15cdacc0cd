#pragma once

#include <vector>

#include <polykos/runtime/group_options.hpp>

namespace pk::command {

/// The GPU of each device that `options` ask for; by default one device for each GPU that they
/// name. The variables that shape a run, such as POLYKOS_DEVICES, have no say. Throws UsageError
/// for a name that is not among the `visible` ones, of which there must be one if none is named.
inline std::vector<DeviceInfo> whole_gpus(GroupOptions options,
                                          const std::vector<DeviceInfo>& visible) {
  const std::size_t named = options.gpus.empty() ? visible.size() : options.gpus.size();
  options.devices = options.devices.value_or(static_cast<int>(named));
  std::vector<DeviceInfo> devices = detail::select_devices(options, visible);
  for (DeviceInfo& device : devices) device = visible[device.gpu];
  return devices;
}

}  // namespace pk::command
