#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include <polykos/backend/device_info.hpp>
#include <polykos/comm/ranks.hpp>

// Which rank has which devices.
namespace pk::detail {

/// A list of devices from each rank, kept as text until it is asked for.
class DeviceLists {
 public:
  /// All ranks call it together.
  DeviceLists(const Ranks& ranks, const std::vector<DeviceInfo>& own);
  /// There must be several ranks.
  std::vector<DeviceInfo> of(int rank) const;

 private:
  std::string text_;
  /// Of each rank's text, and of the end.
  std::vector<int> starts_;
};

/// Every rank's devices, numbered in the order of the ranks.
class RankDevices {
 public:
  /// All ranks call it together. Throws UsageError on all for more than `max_devices`.
  RankDevices(const Ranks& ranks, const std::vector<DeviceInfo>& own);

  const Ranks& ranks() const { return ranks_; }
  int size() const { return first_device_.back(); }
  Interval devices_of(Interval ranks) const {
    return {first_device_[ranks.begin], first_device_[ranks.end]};
  }
  Interval local() const { return devices_of({ranks_.rank(), ranks_.rank() + 1}); }
  int rank_of(DeviceId device) const;
  /// For another rank's device. Any thread may call it.
  const DeviceInfo& info(DeviceId device) const;

 private:
  Ranks ranks_;
  /// For each rank, and for the end.
  std::vector<int> first_device_;
  DeviceLists lists_;
  mutable std::mutex mutex_;
  mutable std::map<int, std::vector<DeviceInfo>> read_lists_;
};

/// For each rank, which of the GPUs that it sees, named by UUID, are its own. A GPU has one rank,
/// unless a rank would otherwise have none.
std::vector<std::vector<std::size_t>> share_out(const std::vector<std::vector<std::string>>& seen);

/// This rank's part of that. All ranks call it together.
std::vector<DeviceInfo> own_gpus(const Ranks& ranks, const std::vector<DeviceInfo>& seen);

}  // namespace pk::detail
