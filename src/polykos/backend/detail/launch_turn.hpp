#pragma once

#include <mutex>

namespace pk::detail {

/// Held while any thread queues Kokkos work. Kokkos keeps each kernel's attributes in a cache that
/// has no lock, and its old releases are not thread-safe at all.
inline std::recursive_mutex launch_turn;

}  // namespace pk::detail
