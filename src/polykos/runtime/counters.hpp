#pragma once

#include <polykos/support/index.hpp>

namespace pk {

/// What a group has asked of its devices so far. Replayed work counts each time it runs.
struct Counters {
  Index launches = 0;               ///< Of kernels.
  Index copies = 0;                 ///< On any route.
  Index bytes_between_devices = 0;  ///< Copied from one device straight to another.
  Index bytes_uploaded = 0;         ///< Copied from pinned host memory, staging included.
  Index bytes_downloaded = 0;       ///< Copied to pinned host memory, staging included.
  Index graph_launches = 0;         ///< Each replays many launches and copies.
  Index host_waits = 0;             ///< The times that the host had to wait for a device.
  Index allocations = 0;            ///< Of device and pinned memory.
  Index device_bytes = 0;           ///< Held now, on all devices together.
  Index pinned_bytes = 0;           ///< Held now.
  Index peak_device_bytes = 0;      ///< The most that `device_bytes` has been.
};

}  // namespace pk
