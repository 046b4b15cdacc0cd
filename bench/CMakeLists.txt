# Every figure is measured on a GPU, so a host build has no benchmarks.
if(NOT Kokkos_ENABLE_CUDA)
  return()
endif()

set(CMAKE_UNITY_BUILD OFF)
find_package(benchmark REQUIRED)
find_package(CUDAToolkit REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)

# The harness and the problems do not link Kokkos, which keeps them away from nvcc. They are object
# files because nothing refers to their registrations by name.
add_library(polykos_bench_harness OBJECT
  baselines/filter/filter_problem.cpp
  baselines/filter/sv_model.cpp
  harness/expect.cpp
  harness/hardware.cpp
  harness/main.cpp
  harness/measure.cpp
  harness/registry.cpp)
target_compile_features(polykos_bench_harness PUBLIC cxx_std_20)
target_include_directories(polykos_bench_harness PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(polykos_bench_harness
  PRIVATE benchmark::benchmark CUDA::cudart fmt::fmt nlohmann_json::nlohmann_json)
polykos_build_settings(polykos_bench_harness)

# Linking Kokkos is what sends these to nvcc, the ones in plain CUDA included.
add_library(polykos_bench_rivals STATIC
  baselines/channels/channels.cpp
  baselines/everyday/on_kokkos.cpp
  baselines/exchange/copies.cpp
  baselines/exchange/two_phase.cpp
  baselines/exchange/two_phase_loop.cpp
  baselines/filter/filter_cub.cpp
  baselines/filter/filter_fused.cpp
  baselines/filter/filter_kokkos.cpp
  baselines/heat/heat.cpp
  baselines/heat/wave.cpp
  baselines/kernels/add.cpp
  baselines/kernels/heavy.cpp
  baselines/kernels/sums.cpp
  baselines/lattice/keister.cpp
  baselines/lattice/lattice.cpp
  baselines/particles/dynamics.cpp
  baselines/particles/sort.cpp
  baselines/porting/cavity.cpp
  baselines/porting/device_cg.cpp
  baselines/porting/histogram_cuda.cpp
  baselines/porting/histogram.cpp)
target_include_directories(polykos_bench_rivals PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(polykos_bench_rivals PRIVATE ${PROJECT_SOURCE_DIR}/apps)
target_include_directories(polykos_bench_rivals SYSTEM PRIVATE ${RANDOM123_INCLUDE_DIR})
target_link_libraries(polykos_bench_rivals
  PRIVATE CUDA::cublas CUDA::cuda_driver CUDA::cusparse Kokkos::kokkos Polykos::io)
polykos_build_settings(polykos_bench_rivals)

# The solver's rivals call libraries or run on the CPU, so they need no nvcc.
add_library(polykos_bench_solve STATIC
  baselines/porting/library_cg.cpp
  baselines/solve/cpu_cg.cpp
  baselines/solve/cpu_solve.cpp
  baselines/solve/solve.cpp
  baselines/solve/solve_problem.cpp)
target_include_directories(polykos_bench_solve PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(polykos_bench_solve
  PUBLIC Polykos::io CUDA::cudart
  PRIVATE CUDA::cublas CUDA::cusparse fmt::fmt Threads::Threads)
polykos_build_settings(polykos_bench_solve)
set_source_files_properties(baselines/solve/cpu_cg.cpp
  PROPERTIES COMPILE_OPTIONS "-O3;-ffp-contract=fast")

include(${PROJECT_SOURCE_DIR}/cmake/hdf5.cmake)
add_library(polykos_bench_read STATIC baselines/files/read.cpp)
target_include_directories(polykos_bench_read PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(polykos_bench_read PRIVATE Polykos::io CUDA::cudart HDF5::HDF5)
polykos_build_settings(polykos_bench_read)

# These link Kokkos only to reach nvcc with its architecture. They call none of it, so the linker
# leaves it out.
add_custom_target(polykos_naive_programs)
foreach(name IN ITEMS add channels lattice two_phase)
  add_executable(naive_${name} naive/${name}.cpp)
  target_include_directories(naive_${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(naive_${name} PRIVATE Kokkos::kokkos)
  target_link_options(naive_${name} PRIVATE LINKER:--as-needed)
  set_target_properties(naive_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  polykos_build_settings(naive_${name})
  add_dependencies(polykos_naive_programs naive_${name})
endforeach()
target_sources(naive_two_phase PRIVATE baselines/exchange/two_phase_loop.cpp)

add_executable(naive_solve naive/solve.cpp)
target_link_libraries(naive_solve PRIVATE polykos_bench_solve)
set_target_properties(naive_solve PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
polykos_build_settings(naive_solve)
add_dependencies(polykos_naive_programs naive_solve)

file(GLOB cases CONFIGURE_DEPENDS cases/*/*.cpp)
list(FILTER cases EXCLUDE REGEX "/cases/ranks/")
add_executable(polykos_bench ${cases})
target_link_libraries(polykos_bench
  PRIVATE polykos_bench_harness polykos_bench_rivals polykos_bench_read polykos_bench_solve
    polykos_workloads Polykos::polykos)
set_target_properties(polykos_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
polykos_build_settings(polykos_bench)

if(POLYKOS_HAS_MPI)
  add_library(polykos_bench_mpi_rival STATIC baselines/ranks/mpi_halo.cpp)
  target_compile_features(polykos_bench_mpi_rival PRIVATE cxx_std_20)
  target_include_directories(polykos_bench_mpi_rival PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(polykos_bench_mpi_rival PRIVATE CUDA::cudart MPI::MPI_CXX)
  polykos_build_settings(polykos_bench_mpi_rival)

  add_executable(polykos_bench_ranks cases/common/devices.cpp cases/ranks/halo.cpp)
  target_link_libraries(polykos_bench_ranks
    PRIVATE polykos_bench_harness polykos_bench_mpi_rival Polykos::polykos)
  set_target_properties(polykos_bench_ranks
    PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  polykos_build_settings(polykos_bench_ranks)
  add_dependencies(polykos_bench polykos_bench_ranks)
endif()
