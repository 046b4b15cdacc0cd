#pragma once

#include <string>
#include <vector>

#include <polykos/backend/device_info.hpp>

namespace pk::command {

/// The devices that each count of a study gets.
struct DevicePlan {
  std::vector<int> counts;   ///< Rising.
  int slice_sms = 0;         ///< 0 for whole GPUs, and for simulated devices.
  int devices_per_rank = 0;  ///< 0 without a launcher. `counts` holds the devices of all ranks.
};

/// `counts` is a list such as "1,2,4", or empty for the default. Where there are too few GPUs, and
/// `slice_sms` is 0, every device at every count is a slice of the largest size that fits.
DevicePlan plan_devices(const std::string& counts, int slice_sms,
                        const std::vector<DeviceInfo>& gpus);

/// Under a launcher. With a list of `ranks`, `devices` is each rank's number, or empty for one.
/// Without, `devices` is the list of rank counts.
DevicePlan plan_ranks(const std::string& ranks, const std::string& devices, int slice_sms,
                      int gpus);

}  // namespace pk::command
