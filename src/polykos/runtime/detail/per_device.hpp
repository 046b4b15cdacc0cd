#pragma once

#include <map>
#include <vector>

#include <polykos/backend/device_info.hpp>
#include <polykos/support/index.hpp>

namespace pk::detail {

/// A value for each of this rank's devices, and for any other device once it is asked for.
template <class T>
class PerDevice {
 public:
  PerDevice() = default;
  explicit PerDevice(Interval local) : first_(local.begin), local_(local.size()) {}

  T& operator[](DeviceId device) {
    const Index place = device.index - first_;
    return place >= 0 && place < std::ssize(local_) ? local_[place] : others_[device.index];
  }
  /// For a local device.
  const T& operator[](DeviceId device) const { return local_[device.index - first_]; }

 private:
  Index first_ = 0;
  std::vector<T> local_;
  std::map<int, T> others_;
};

}  // namespace pk::detail
