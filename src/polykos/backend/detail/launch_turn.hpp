#pragma once

#include <mutex>

namespace pk::detail {

/// Held while a thread of a farm or a batcher queues Kokkos work. Kokkos races on a kernel's first
/// launch, even on different instances.
inline std::mutex launch_turn;

}  // namespace pk::detail
