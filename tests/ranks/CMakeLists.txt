# Many ranks in one process. Each has simulated devices, which a CUDA build lacks.
if(Kokkos_ENABLE_CUDA)
  add_test(NAME simulated_ranks COMMAND ${CMAKE_COMMAND} -E echo "skipped: needs a host build")
  set_tests_properties(simulated_ranks PROPERTIES SKIP_REGULAR_EXPRESSION "skipped")
  return()
endif()

add_library(simulated_ranks OBJECT probes.cpp simulated_ranks.cpp)
target_include_directories(simulated_ranks PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(simulated_ranks PUBLIC polykos_workloads fmt::fmt)
polykos_build_settings(simulated_ranks)

add_executable(simulate_ranks simulate_ranks.cpp)
target_link_libraries(simulate_ranks PRIVATE simulated_ranks)
polykos_build_settings(simulate_ranks)
add_test(NAME simulate_ranks_quickly COMMAND simulate_ranks 16)

file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
polykos_test(rank_tests SOURCES ${sources} LIBRARIES simulated_ranks test_devices)
