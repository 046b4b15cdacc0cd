#pragma once

#include <polykos/support/index.hpp>

namespace pk {

/// What a group has asked of its devices so far. Replayed work counts each time it runs.
struct Counters {
  Index launches = 0;
  Index copies = 0;
  Index bytes_between_devices = 0;  ///< Copied from one device straight to another.
  Index bytes_uploaded = 0;         ///< Copied from pinned host memory, staging included.
  Index bytes_downloaded = 0;       ///< Copied to pinned host memory, staging included.
  Index graph_launches = 0;
  Index host_waits = 0;
  Index allocations = 0;
  Index device_bytes = 0;  ///< Held now, on all devices together.
  Index pinned_bytes = 0;  ///< Held now.
  Index peak_device_bytes = 0;
};

}  // namespace pk
