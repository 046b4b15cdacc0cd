#pragma once

#include <cupti.h>

#include <cstdint>
#include <functional>
#include <vector>

namespace pk::detail::cupti {

/// While it lives, CUPTI records what the GPUs do, in a bounded number of buffers.
class Activity {
 public:
  /// `has_started` says that CUDA may have devices and contexts already. Throws DeviceError.
  explicit Activity(bool has_started);
  ~Activity();
  Activity(const Activity&) = delete;
  Activity& operator=(const Activity&) = delete;

  /// Hands over the finished records, or with `is_last` all of them, and returns how many were
  /// dropped. It may wait for work that is running.
  std::uint64_t read(bool is_last,
                     const std::function<void(std::vector<const CUpti_Activity*>)>& take);
};

}  // namespace pk::detail::cupti
