# Finds Kokkos, and refuses one that does not suit.
include(${CMAKE_CURRENT_LIST_DIR}/kokkos_include.cmake)

if(NOT TARGET Kokkos::kokkos)
  find_package(Kokkos QUIET)
endif()
if(NOT TARGET Kokkos::kokkos)
  message(FATAL_ERROR "Polykos needs Kokkos. For GPUs, install Kokkos 4.7.01 or newer with CUDA "
    "and set Kokkos_ROOT to its prefix. For simulated devices, Debian's libtrilinos-kokkos-dev "
    "will do.")
endif()

function(polykos_refuse_kokkos)
  string(CONCAT problem ${ARGN})
  set(which "The Kokkos of this project")
  if(Kokkos_DIR)
    set(which "The Kokkos in ${Kokkos_DIR}")
  endif()
  if(PROJECT_IS_TOP_LEVEL)
    # Otherwise the next run would find the same one, whatever Kokkos_ROOT says.
    unset(Kokkos_DIR CACHE)
  endif()
  message(FATAL_ERROR "${which} ${problem}")
endfunction()

function(polykos_check_kokkos)
  set(then "and set Kokkos_ROOT to its prefix.")
  foreach(backend IN ITEMS HIP SYCL OPENMPTARGET OPENACC)
    if(Kokkos_ENABLE_${backend})
      polykos_refuse_kokkos("has the ${backend} back end, and Polykos runs on CUDA or the host. "
        "Install one with Kokkos_ENABLE_${backend}=OFF, ${then}")
    endif()
  endforeach()

  if(POLYKOS_BACKEND STREQUAL "cuda" AND NOT Kokkos_ENABLE_CUDA)
    polykos_refuse_kokkos("has no CUDA. Install one with Kokkos_ENABLE_CUDA=ON, for example with "
      "`spack install kokkos +cuda +wrapper cuda_arch=90 cxxstd=20`, ${then}")
  elseif(POLYKOS_BACKEND STREQUAL "host" AND Kokkos_ENABLE_CUDA)
    polykos_refuse_kokkos("has CUDA, and a host build needs one without. Use the cuda preset, or "
      "take that Kokkos out of Kokkos_ROOT, CMAKE_PREFIX_PATH and PATH.")
  endif()

  # A Kokkos that the parent project builds leaves some of these variables undefined.
  if(DEFINED Kokkos_DEVICES AND NOT Kokkos_DEVICES MATCHES "SERIAL|OPENMP|THREAD|HPX")
    polykos_refuse_kokkos("has no host back end. Install one with Kokkos_ENABLE_SERIAL=ON, ${then}")
  endif()
  if(NOT Kokkos_ENABLE_CUDA)
    if(Kokkos_VERSION AND Kokkos_VERSION VERSION_LESS 3.4)
      polykos_refuse_kokkos("is version ${Kokkos_VERSION}. Install 3.4 or newer, ${then}")
    endif()
  elseif(Kokkos_VERSION AND Kokkos_VERSION VERSION_LESS 4.7.1)
    polykos_refuse_kokkos("is version ${Kokkos_VERSION}, too old for a CUDA build. Install 4.7.01 "
      "or newer, ${then}")
  elseif(Kokkos_VERSION MATCHES "^4\\." AND NOT Kokkos_ENABLE_CUDA_LAMBDA)
    polykos_refuse_kokkos("has no CUDA lambdas. Install one with Kokkos_ENABLE_CUDA_LAMBDA=ON, "
      "${then}")
  elseif(Kokkos_CXX_STANDARD AND Kokkos_CXX_STANDARD LESS 20)
    polykos_refuse_kokkos("was built as C++${Kokkos_CXX_STANDARD}, and a CUDA build needs C++20. "
      "Install one with CMAKE_CXX_STANDARD=20, ${then}")
  elseif(Kokkos_COMPILE_LANGUAGE STREQUAL "CUDA")
    polykos_refuse_kokkos("needs CMake's CUDA language, and Polykos is compiled as C++. Install "
      "one with Kokkos_ENABLE_COMPILE_AS_CMAKE_LANGUAGE=OFF, ${then}")
  endif()
endfunction()

polykos_check_kokkos()
polykos_repair_kokkos_include()
