find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(${PROJECT_SOURCE_DIR}/cmake/hdf5.cmake)

set(POLYKOS_DATA_DIR "${PROJECT_SOURCE_DIR}/../shared/data" CACHE PATH
  "The reference data; tests that need it skip without it")

add_library(polykos_test_support INTERFACE)
target_include_directories(polykos_test_support INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(polykos_test_support INTERFACE POLYKOS_DATA_DIR="${POLYKOS_DATA_DIR}")
target_link_libraries(polykos_test_support
  INTERFACE GTest::gmock GTest::gtest rapidcheck fmt::fmt)

include(GoogleTest)

# polykos_test(NAME SOURCES file... LIBRARIES target...)
function(polykos_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${test_SOURCES})
  target_link_libraries(${name} PRIVATE ${test_LIBRARIES} polykos_test_support)
  polykos_build_settings(${name})
  # Listed when the tests run, because a CUDA program does not start where there is no driver.
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
    PROPERTIES LABELS ${name})
endfunction()

# Compiles this folder's mistakes.cpp.in with a library's headers, and expects the errors it lists.
function(polykos_mistakes_test name library)
  if(Kokkos_ENABLE_CUDA)
    return()
  endif()
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/mistakes.cpp.in)
  set(compile ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only ${OpenMP_CXX_FLAGS}
    "-I$<JOIN:$<TARGET_PROPERTY:${library},INCLUDE_DIRECTORIES>,$<SEMICOLON>-I>"
    "$<TARGET_PROPERTY:polykos,COMPILE_OPTIONS>" -w -x c++ ${source})
  string(REPLACE ";" "$<SEMICOLON>" compile "${compile}")
  add_test(NAME ${name}
    COMMAND ${CMAKE_COMMAND} -DCOMMAND=${compile} -DSOURCE=${source}
      -P ${PROJECT_SOURCE_DIR}/tests/porting/check_mistakes.cmake)
endfunction()

# Optimising test code takes longer than running it.
if(NOT Kokkos_ENABLE_CUDA)
  target_compile_options(polykos_test_support INTERFACE $<$<NOT:$<CONFIG:Debug>>:-O0>)
endif()

# main(), with the runtime that the tests share.
add_library(test_devices OBJECT support/devices.cpp)
target_link_libraries(test_devices PRIVATE polykos_core polykos_test_support)
polykos_build_settings(test_devices)

# Tests that hold no kernel stay away from nvcc, which is slow.
add_library(library_tests_host OBJECT
  array/partition_test.cpp
  backend/grid_test.cpp
  runtime/options_test.cpp
  runtime/placement_test.cpp
  exchange/copies_test.cpp
  io/array_io_test.cpp
  workloads/memory_test.cpp)
target_include_directories(library_tests_host PRIVATE ${PROJECT_SOURCE_DIR}/apps)
target_link_libraries(library_tests_host PRIVATE Polykos::io polykos_test_support)
polykos_build_settings(library_tests_host)

polykos_test(library_tests
  SOURCES
    array/layouts_test.cpp
    exchange/halo_and_gather_test.cpp
    io/complex_arrays_test.cpp
    resample/batches_test.cpp
    resample/filter_models_test.cpp
    resample/resample_test.cpp
    kernels/checking_test.cpp
    kernels/contraction_test.cpp
    kernels/frequent_calls_test.cpp
    kernels/kokkos_interface_test.cpp
    kernels/many_devices_test.cpp
    kernels/parallel_for_test.cpp
    kernels/reduce_and_scan_test.cpp
    kernels/scan_passes_test.cpp
    repeat/repeat_test.cpp
    repeat/steady_state_test.cpp
  LIBRARIES library_tests_host test_devices polykos_workloads)

# Small, because CI builds it a second time with ThreadSanitizer.
file(GLOB thread_sources CONFIGURE_DEPENDS batcher/*_test.cpp farm/*_test.cpp
  runtime/subgroup_test.cpp)
polykos_test(thread_tests SOURCES ${thread_sources} LIBRARIES test_devices Polykos::polykos)

polykos_test(own_kokkos_tests SOURCES runtime/own_kokkos_test.cpp
  LIBRARIES Polykos::polykos GTest::gtest_main)

find_program(POLYKOS_TEST_PYTHON python3 HINTS /usr/bin)
if(POLYKOS_TEST_PYTHON)
  add_test(NAME layers COMMAND ${POLYKOS_TEST_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/layers_test.py)
endif()

add_subdirectory(backend)
add_subdirectory(boxes)
add_subdirectory(checkpoint)
add_subdirectory(diagnose)
add_subdirectory(fields)
add_subdirectory(io)
add_subdirectory(lanes)
add_subdirectory(particles)
add_subdirectory(porting)
add_subdirectory(ranks)
add_subdirectory(stencil)
add_subdirectory(tools)
add_subdirectory(trace)
add_subdirectory(workloads)
add_subdirectory(mpi)
add_subdirectory(docs)
add_subdirectory(package)
add_subdirectory(release)
add_subdirectory(rig)
add_subdirectory(two_gpus)
