#pragma once

namespace pk::detail {

/// From now on, Kokkos::fence() also waits for simulated devices. Only host builds have it.
void join_global_fence();

}  // namespace pk::detail
