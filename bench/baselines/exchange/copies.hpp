#pragma once

#include <cstdint>
#include <memory>

#include "baselines/common/rival.hpp"

namespace pk::bench {

/// Copies doubles, the ramp of sums.hpp, from one device array to another.
class CopyRival : public Rival {
 public:
  /// How many values at the destination are wrong.
  virtual std::int64_t mismatches() const = 0;
};

/// One copy within the device.
std::shared_ptr<CopyRival> make_device_copy(std::int64_t doubles);

/// A download of everything to pinned memory, then an upload, on one stream.
std::shared_ptr<CopyRival> make_serial_staged_copy(std::int64_t doubles);

}  // namespace pk::bench
