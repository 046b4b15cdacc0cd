#pragma once

#include <mpi.h>

#include <polykos/trace/detail/environment.hpp>

#if defined(OPEN_MPI) && __has_include(<mpi-ext.h>)
#include <mpi-ext.h>
#endif

namespace pk::detail::mpi {

/// Whether the running MPI says that it takes CUDA memory. One that cannot be asked does not.
inline bool claims_cuda_support() {
#if defined(CRAY_MPICH_VERSION)
  // Cray's is built with the support, and has it only where this switches it on.
  if (environment_value("MPICH_GPU_SUPPORT_ENABLED") != "1") return false;
#endif
#if defined(MPIX_GPU_SUPPORT_CUDA)
  // MPICH has Open MPI's query too, but before version 4 that one can fail an assertion.
  int is_supported = 0;
  return MPIX_GPU_query_support(MPIX_GPU_SUPPORT_CUDA, &is_supported) == MPI_SUCCESS &&
         is_supported != 0;
#elif defined(OPEN_MPI) && defined(MPIX_CUDA_AWARE_SUPPORT)
  return MPIX_Query_cuda_support() != 0;
#else
  return false;
#endif
}

}  // namespace pk::detail::mpi
