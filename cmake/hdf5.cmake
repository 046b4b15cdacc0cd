# Finds HDF5, and sets POLYKOS_HAS_PARALLEL_HDF5. Each folder that links HDF5::HDF5 includes this.
option(POLYKOS_PREFER_PARALLEL_HDF5 "Take the parallel HDF5 that is installed beside MPI, if any" ON)

# FindHDF5 would take a serial one first. A parallel one must have been built for this MPI, so its
# wrapper must lie beside MPI's, with the suffix that Debian gives both, as in h5pcc.mpich.
if(POLYKOS_PREFER_PARALLEL_HDF5 AND POLYKOS_HAS_MPI AND PROJECT_IS_TOP_LEVEL AND MPI_CXX_COMPILER
    AND NOT HDF5_C_COMPILER_EXECUTABLE AND NOT HDF5_ROOT AND NOT HDF5_DIR
    AND NOT DEFINED ENV{HDF5_ROOT})
  cmake_path(GET MPI_CXX_COMPILER PARENT_PATH mpi_folder)
  # Debian's plain names are links, and the two may lead to different MPIs.
  set(mpi_wrapper ${MPI_CXX_COMPILER})
  cmake_path(GET mpi_wrapper EXTENSION mpi_suffix)
  while(NOT mpi_suffix AND IS_ABSOLUTE "${mpi_wrapper}" AND IS_SYMLINK "${mpi_wrapper}")
    file(READ_SYMLINK ${mpi_wrapper} mpi_wrapper)
    cmake_path(GET mpi_wrapper EXTENSION mpi_suffix)
  endwhile()
  find_program(first_wrapper NAMES h5pcc${mpi_suffix} h5cc NAMES_PER_DIR NO_CACHE)
  if(first_wrapper STREQUAL "${mpi_folder}/h5pcc${mpi_suffix}")
    set(HDF5_C_COMPILER_EXECUTABLE ${first_wrapper} CACHE FILEPATH "HDF5's compiler wrapper")
  endif()
endif()
if(HDF5_C_COMPILER_EXECUTABLE MATCHES "/h5pcc[^/]*$")
  set(HDF5_PREFER_PARALLEL ON)
endif()

find_package(HDF5 COMPONENTS C)
if(NOT HDF5_FOUND)
  message(FATAL_ERROR "The file layer needs HDF5. Install it, as Debian's libhdf5-dev, or set "
    "HDF5_ROOT to its prefix. POLYKOS_BUILD_IO=OFF builds the core without it.")
endif()

set(POLYKOS_HAS_PARALLEL_HDF5 OFF)
if(HDF5_IS_PARALLEL AND POLYKOS_HAS_MPI)
  set(POLYKOS_HAS_PARALLEL_HDF5 ON)
  # Its hdf5.h includes mpi.h.
  set_property(TARGET HDF5::HDF5 APPEND PROPERTY INTERFACE_LINK_LIBRARIES MPI::MPI_CXX)
endif()
