# Sets POLYKOS_HAS_MPI. Only MPI's C interface is used.
set(POLYKOS_HAS_MPI OFF)
if(POLYKOS_MPI)
  # FindMPI caches this choice, so a parent project makes it.
  if(PROJECT_IS_TOP_LEVEL)
    set(MPI_CXX_SKIP_MPICXX ON)
  endif()
  find_package(MPI COMPONENTS CXX)
  if(MPI_CXX_FOUND)
    set(POLYKOS_HAS_MPI ON)
  elseif(NOT POLYKOS_MPI STREQUAL "AUTO")
    message(FATAL_ERROR "POLYKOS_MPI is ON, but no MPI was found. Install one, such as Debian's "
      "libopenmpi-dev, or set MPI_HOME to its prefix.")
  endif()
endif()
