set(resident_sources resident_solve_test.cpp ${PROJECT_SOURCE_DIR}/apps/polykos/solve/jagged.cpp)
if(Kokkos_ENABLE_CUDA)
  polykos_test(resident_tests SOURCES ${resident_sources} LIBRARIES test_devices Polykos::polykos)
  target_include_directories(resident_tests PRIVATE ${PROJECT_SOURCE_DIR}/apps)
  target_compile_options(resident_tests PRIVATE ${POLYKOS_NO_CONTRACTION})
endif()

# The library's kernels once more, in teams of 256 lanes as on a GPU. Sanitizers cannot follow fibres.
if(Kokkos_ENABLE_CUDA OR CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  return()
endif()
find_package(Boost CONFIG QUIET COMPONENTS context)
if(NOT Boost_FOUND)
  add_test(NAME lanes COMMAND ${CMAKE_COMMAND} -E echo "skipped: needs Boost.Context")
  set_tests_properties(lanes PROPERTIES SKIP_REGULAR_EXPRESSION "skipped")
  return()
endif()

get_target_property(sources polykos SOURCES)
list(FILTER sources INCLUDE REGEX "\\.cpp$")
list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/src/)
polykos_test(lane_tests
  SOURCES ${sources} ${resident_sources} fibres.cpp ../kernels/many_devices_test.cpp ../kernels/scan_passes_test.cpp
    ../boxes/sums_test.cpp ../particles/merge_test.cpp
    ../porting/team_sums_test.cpp ../resample/batches_test.cpp
  LIBRARIES test_devices polykos_host polykos_core polykos_float_flags Kokkos::kokkos Boost::context)
target_compile_definitions(lane_tests PRIVATE POLYKOS_HOST_LANES)
target_include_directories(lane_tests PRIVATE ${PROJECT_SOURCE_DIR}/apps)
